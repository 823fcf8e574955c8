// CycloneDX's schema, SPDX's own validator and syft judge the exported inventory.
import { Spec, Validation } from '@cyclonedx/cyclonedx-library';
import { workspace } from '../../packages/pinner-core/test/upgrade/support';
import { upstream } from '../../testing/jest.mjs';
import { fixture } from '../../testing/workspace.mjs';
import { tool } from '../support/tools';

const ODD = 'FROM ${BASE}\nFROM <b>"x"\nFROM node:22\n';

const listUrls = (packages) => packages.flatMap(({ purl }) => (purl ? decodeURIComponent(purl) : []));

/** The released repositories have a pin of each ecosystem, and records behind some. */
async function exportAll(format) {
  const { env, requests } = await upstream();
  const repos = ['version-1', 'contents-1'].map((name) =>
    workspace({ env, strays: requests }, { ...fixture(`released/${name}`), 'odd/Dockerfile': ODD }),
  );
  return Promise.all(
    repos.map(async (repo) => {
      const sbom = await repo.exportSbom(1, format);
      repo.write({ '~/sbom.json': JSON.stringify(sbom) });
      const syft = await repo.succeed(tool('syft'), ['convert', repo.path('~/sbom.json'), '-o', 'syft-json'], {
        env: { SYFT_CHECK_FOR_APP_UPDATE: 'false' },
      });
      const read = JSON.parse(syft.stdout);
      const { references } = await repo.json(1, 'audit');
      expect(listUrls(read.artifacts)).toEqual(expect.arrayContaining(listUrls(references)));
      expect(requests).toEqual([]);
      return { repo, sbom, read };
    }),
  );
}

function listEdges({ artifacts, artifactRelationships }) {
  const names = new Map(artifacts.map(({ id, name }) => [id, name.replace(/^[^/]*\.[^/]*\//, '')]));
  return artifactRelationships.map(({ parent, child }) => `${names.get(child)} > ${names.get(parent)}`);
}

const EDGES = ['fernlab/net/aws > fernlab/label/null', 'fernlab/net/aws > hashicorp/aws', 'fernlab/kit > fernlab/leaf'];

test('CycloneDX', async () => {
  const all = await exportAll('cyclonedx');
  const validate = (sbom) => new Validation.JsonStrictValidator(Spec.Version.v1dot6).validate(JSON.stringify(sbom));
  for (const { sbom } of all) expect(await validate(sbom)).toBeNull();
  const { sbom, read, repo } = all[1];
  expect(await validate({ ...sbom, components: [{}] })).not.toBeNull();
  expect(listEdges(read)).toEqual(expect.arrayContaining(EDGES));
  const { digest } = repo.entries().find(({ name }) => name === 'beacon').metadata.contents;
  expect(sbom.components.find(({ purl }) => purl?.startsWith('pkg:helm/')).hashes).toEqual([
    { alg: 'SHA-256', content: digest.slice(7) },
  ]);
});

test('SPDX', async () => {
  const all = await exportAll('spdx');
  const validate = ({ repo }) =>
    repo.run(tool('spdx/bin/pyspdxtools'), ['-i', repo.path('~/sbom.json'), '--version', 'SPDX-2.3']);
  expect(await Promise.all(all.map(validate))).toMatchObject([
    { code: 0, output: '' },
    { code: 0, output: '' },
  ]);
  expect(listEdges(all[1].read)).toEqual(expect.arrayContaining(EDGES));
});
