/** fast-check's settings. A run is the same every time; PINNER_SEED and PINNER_ROUNDS (a factor) explore further. */
export const seeded = (rounds) => ({
  seed: Number(process.env.PINNER_SEED ?? 1),
  numRuns: Math.ceil(rounds * Number(process.env.PINNER_ROUNDS ?? 1)),
});
