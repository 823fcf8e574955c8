// Compares `pinner check` with a tool's own verdict on its lock, after a manifest was edited by hand.

const expectSuccess = ({ code, output }) => expect({ code, output }).toEqual({ code: 0, output });

/** Replaces the first `from` in a file of the repository. */
export function editByHand(repo, path, from, to) {
  expect(repo.read(path)).toContain(from);
  repo.write({ [path]: repo.read(path).replace(from, to) });
}

/**
 * Asserts that `verify`, which runs the tool, fails exactly if `check` reports `lock`, and that it passes after `pin`.
 * Returns whether the tool refused the lock.
 */
export async function expectAgreement(repo, lock, verify) {
  const refused = (await verify()).code !== 0;
  const { output } = await repo.pinner('check');
  expect({ output, reported: output.includes(`${lock} is out of date`) }).toEqual({ output, reported: refused });
  expectSuccess(await repo.pinner('pin'));
  if (refused) expectSuccess(await verify());
  return refused;
}
