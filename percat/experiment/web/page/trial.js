// Follows one trial's script, and notes when each screen appeared and each key was pressed.

import { frameMs, nextFrame } from "./frames.js";
import { accept } from "./keys.js";
import { makeRoomFor, offerPause, pause, pauseWanted } from "./pausing.js";
import { currentScale } from "./scale.js";
import { settings } from "./settings.js";
import { fits, paint } from "./stage.js";

// Presses in the blank after a trial count against the next one.
let earlyPresses = 0;

// `startMs` is the current frame's time, if the previous trial has just ended in this frame.
// Resolves with the time of the frame in which this one ends.
export async function runTrial(plan, index, visit, outbox, startMs) {
  const trial = plan.steps[index];
  const script = plan.scripts[trial.script];
  const answerKeys = new Set(Object.values(script.screens).flatMap(({ choices }) => choices.map(({ key }) => key)));
  const countEarly = ({ key }) => (earlyPresses += answerKeys.has(key));
  const outcome = { step: index, visit, screens: [], interrupted: false };
  const askedMs = {};
  const periodMs = frameMs();
  const withFacts = () => ({ ...outcome, early_presses: earlyPresses, frame_ms: periodMs, scale: currentScale() });
  const save = (endMs) => {
    outbox.add({ ...withFacts(), end_ms: endMs });
    earlyPresses = 0;
  };

  let nowMs = startMs;
  let pastOnset = false;
  if (!nowMs || !fits(script)) {
    await makeRoomFor(script);
    nowMs = await nextFrame();
  }
  for (let name = script.first; name; ) {
    const screen = script.screens[name];
    const shown = { screen: name, onset_ms: nowMs };
    let choice;
    pastOnset ||= screen.marks_onset;

    const answer = ({ key, timeMs, input }) => {
      if (timeMs < askedMs[screen.question]) return countEarly({ key });
      accept([], answer, countEarly);
      choice = screen.choices.find((candidate) => candidate.key === key);
      Object.assign(shown, { key, key_ms: timeMs });
      outcome.input = input;
      const last = pastOnset && !script.screens[choice.next]?.question;
      if (last) outbox.keep({ ...withFacts(), interrupted: true });
    };
    const present = () => {
      paint(plan, trial, screen);
      offerPause(settings.display.buttons);
      askedMs[screen.question] ??= nowMs;
      accept(screen.question && !choice ? screen.choices.map(({ key }) => key) : [], answer, countEarly);
    };

    present();
    // Saving as the closing blank begins keeps the network away from anything that is timed.
    if (screen.closes_trial) save(nowMs);
    else outcome.screens.push(shown);
    // A screen ends in the frame nearest to its planned offset.
    const over = () => screen.duration_ms !== null && nowMs - shown.onset_ms >= screen.duration_ms - periodMs / 2;
    do {
      nowMs = await nextFrame();
      if (pauseWanted()) {
        outcome.interrupted = true;
        await pause();
        await makeRoomFor(script);
        nowMs = await nextFrame();
        if (!choice) {
          if (askedMs[screen.question] === shown.onset_ms) delete askedMs[screen.question];
          shown.onset_ms = nowMs;
        }
        present();
      }
    } while (!(choice && !screen.hold) && !over());

    const next = choice ? choice.next : screen.next;
    if (!next && !screen.closes_trial) save(nowMs);
    name = next;
  }
  accept([]);
  return nowMs;
}
