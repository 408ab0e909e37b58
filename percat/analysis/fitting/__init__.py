"""One fitter for every model."""

from percat.analysis.fitting.fits import Fits
from percat.analysis.fitting.fitter import fit_model
from percat.analysis.fitting.layout import Layout, Settings
from percat.analysis.fitting.predictions import predict

__all__ = ["Fits", "Layout", "Settings", "fit_model", "predict"]
