import { readProvenance } from '../../src/attestation/provenance';

const COMMIT = 'c'.repeat(40);
const v1 = (externalParameters, resolvedDependencies) => ({
  buildDefinition: { externalParameters, resolvedDependencies },
  runDetails: { builder: { id: 'builder' } },
});

test.each([
  [
    "GitHub's v1",
    v1({ workflow: { repository: 'https://github.com/fernlab/app' } }, [
      { uri: 'git+https://github.com/fernlab/app@refs/heads/main', digest: { gitCommit: COMMIT } },
    ]),
  ],
  [
    "BuildKit's v1, which lists base images first",
    v1({ configSource: { uri: 'https://github.com/fernlab/app.git#main', digest: { sha1: COMMIT } } }, [
      { uri: 'pkg:docker/node@22', digest: { sha256: 'a' } },
    ]),
  ],
  [
    'v0.2',
    {
      builder: { id: 'builder' },
      invocation: {
        configSource: { uri: 'git+https://github.com/fernlab/app@refs/tags/v1', digest: { sha1: COMMIT } },
      },
    },
  ],
  [
    'v0.1',
    {
      builder: { id: 'builder' },
      materials: [{ uri: 'git+ssh://git@github.com/fernlab/app.git', digest: { sha1: COMMIT } }],
    },
  ],
])('%s', (_, predicate) => {
  expect(readProvenance(predicate)).toEqual({
    builder: 'builder',
    repository: 'github.com/fernlab/app',
    commit: COMMIT,
  });
});
