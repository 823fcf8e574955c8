// Settings for the randomized tests, which by default try the same inputs on every run.
// This is the only file that reads PINNER_SEED and PINNER_ROUNDS.

function numberFrom(variable, isValid, expected) {
  const value = Number(process.env[variable] || 1);
  if (!isValid(value)) throw new Error(`${variable} must be ${expected}, and is "${process.env[variable]}"`);
  return value;
}

export const SEED = numberFrom('PINNER_SEED', Number.isSafeInteger, 'an integer');

const FACTOR = numberFrom('PINNER_ROUNDS', (value) => Number.isFinite(value) && value > 0, 'a factor above 0');

/** A test's default number of rounds, multiplied by PINNER_ROUNDS and rounded up. */
export const rounds = (byDefault) => Math.ceil(byDefault * FACTOR);

/** The parameters for `fc.assert` and `fc.sample`. */
export const seeded = (defaultRounds) => ({ seed: SEED, numRuns: rounds(defaultRounds) });
