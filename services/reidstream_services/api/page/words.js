// Numbers and times in words.

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

/** Never 100%: a match is an estimate. */
export const chance = (share) => (share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : percent(share));

export const percent = (share) => `${Math.round(share * 100)}%`;

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 9.95) return `${+seconds.toFixed(1)} s`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function clock(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  const time = date.toLocaleTimeString([], { hourCycle: "h23" });
  const today = date.toDateString() === new Date().toDateString();
  return today ? time : `${date.toLocaleDateString([], { day: "numeric", month: "short" })} ${time}`;
}

export const span = (start, end) => `${clock(start)} – ${clock(end)}`;

const TONES = { online: "good", offline: "bad", waiting: "warn", finished: "" };

/** The tone and the text of a camera's state. */
export function cameraState({ state, live, progress }) {
  const playing = live ? "Live" : `Playing${progress == null ? "" : ` ${percent(progress)}`}`;
  const texts = { online: playing, offline: "Offline", waiting: "Waiting", finished: "Finished" };
  return [TONES[state], texts[state]];
}
