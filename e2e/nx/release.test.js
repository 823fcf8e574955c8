// The real `nx release`, on modules that have no package.json.
import { GIT_URL, keyPair, ledgerRule, moduleText, Platform } from '../../testing/platform.mjs';
import { nxJson, projectJson } from '../../testing/nx.mjs';
import { workspace } from '../support/nx-workspace';

const KEY = keyPair();
const SETTINGS = `[publish]\nmodules = ["modules/*"]\ngit_tags = true\nkey = "keys/cosign.pub"\n${ledgerRule()}`;

function setUp(release, files) {
  const common = {
    projects: ['modules/*'],
    projectsRelationship: 'independent',
    version: { conventionalCommits: true },
  };
  const repo = workspace(
    {
      'nx.json': nxJson({ release: { ...common, ...release } }),
      'pinner.toml': SETTINGS,
      'keys/cosign.pub': KEY.publicKey,
      ...Object.fromEntries(['db', 'dns', 'net'].map((name) => [`modules/${name}/main.tf`, moduleText(name)])),
      ...files,
    },
    { COSIGN_PRIVATE_KEY: KEY.privateKey },
  );
  repo.git('config', 'user.name', 'test');
  repo.git('config', 'user.email', 'test@example.test');
  const nx = async (line) => {
    const { code, output } = await repo.nx(line);
    expect(code === 0 ? 'success' : output).toBe('success');
    return output;
  };
  return { repo, nx, platform: new Platform(repo) };
}

const FIRST = ['modules/db/v1.0.0', 'modules/dns/v1.0.0', 'modules/net/v1.0.0'];

test('it publishes the two of three modules that changed, and refuses a bump that is too small', async () => {
  const { repo, nx, platform } = setUp({ releaseTag: { pattern: '{projectName}/v{version}' } });
  await nx('release major --yes');
  expect(platform.released().sort()).toEqual(FIRST);

  platform.commit('feat: a note', { 'modules/net/note.txt': '' });
  platform.commit('fix: a note', { 'modules/dns/note.txt': '' });
  expect(await nx('release --yes --dry-run')).toContain('Would publish modules/net 1.1.0');
  expect(platform.ledger()).toHaveLength(3);
  await nx('release --yes');
  expect(platform.released().slice(3).sort()).toEqual(['modules/dns/v1.0.1', 'modules/net/v1.1.0']);
  // The tags that Nx made are the ones that were pushed.
  expect(platform.remote('show-ref', '--tags')).toBe(repo.git('show-ref', '--tags'));
  expect(await repo.pinner('verify-release', `${GIT_URL}//modules/net`, '1.1.0')).toMatchObject({ code: 0 });

  platform.commit('feat: no output', { 'modules/db/main.tf': moduleText('db').replace(/output[^]*/, '') });
  const refused = await repo.nx('release --yes');
  expect(refused).toMatchObject({
    code: 1,
    output: expect.stringContaining('the change is major, since it removes the output id'),
  });
  expect([platform.ledger().length, repo.git('tag').split('\n').length]).toEqual([5, 5]);
});

test('`nx release publish` alone takes the tags of Nx, with named projects, changelogs and a called module', async () => {
  const { nx, platform } = setUp(
    { changelog: { projectChangelogs: true, automaticFromRef: true } },
    {
      ...Object.fromEntries(['db', 'dns', 'net'].map((name) => [`modules/${name}/project.json`, projectJson(name)])),
      'modules/net/dns.tf': 'module "dns" {\n  source = "../dns"\n}\n',
    },
  );
  await nx('release patch --skip-publish');
  platform.commit('chore: after the tags', { 'modules/db/later.txt': '' });
  expect(platform.ledger()).toEqual([]);
  await nx('release publish');
  expect(platform.released().sort()).toEqual(FIRST);

  platform.commit('fix: the called module', { 'modules/dns/note.txt': '' });
  await nx('release --yes');
  await nx('release publish');
  expect(platform.released().slice(3).sort()).toEqual(['modules/dns/v1.0.1', 'modules/net/v1.0.1']);
});
