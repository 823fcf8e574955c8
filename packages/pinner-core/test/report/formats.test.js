import sarifSchema from '@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json';
import reportSchema from '../../../../schemas/pinner.report.schema.json';
import { runInProcess } from '../../../../testing/in-process.mjs';
import { scratch, upstream } from '../../../../testing/jest.mjs';
import { render } from '../../src';
import { reportErrors, validator } from '../support/report-schema';

// The SARIF schema declares draft 4, which Ajv does not support. Without that header it is valid draft 7.
const sarifErrors = validator({ ...sarifSchema, $schema: undefined, id: undefined });

const net = (version) => `module "net" {\n  source  = "fernlab/net/aws"\n  version = "${version}"\n}\n`;

const FILES = {
  'pinner.toml':
    '[sources]\nimages = ["reg.example.test/**"]\n\n' +
    '[[allow_floating]]\necosystem = "terraform"\nname = "old"\nexpires = 2020-01-31\n',
  'dev/project.json': '{}',
  'dev/main.tf': net('~> 5.1'),
  'prod/project.json': '{}',
  'prod/main.tf': net('5.1.0'),
  'prod/Dockerfile':
    'FROM reg.example.test/app:1.0\nFROM reg.example.test/app:${TAG}\nFROM reg.example.test/app:2.0 # pinner:ignore trial\n',
};

/** The commands' output in one format, for references that float, are pinned, outdated, refused and unresolvable. */
async function outputs(format) {
  const registries = await upstream(
    'module registry.terraform.io/fernlab/net/aws 5.1.0 5.2.0 6.0.0',
    'image reg.example.test/app 1.0 2.0',
  );
  const repo = scratch(FILES, registries.env);
  const results = [];
  const run = async (line) =>
    results.push({ line, ...(await runInProcess(repo, [...line.split(' '), '--format', format])) });
  for (const line of ['check', 'pin', 'audit', 'explain net', 'audit --outdated']) await run(line);
  repo.write({ 'dev/Dockerfile': 'FROM stranger/app:1\n' });
  await run('pin');
  repo.write({ 'dev/Dockerfile': 'FROM reg.example.test/gone:1\n', 'dev/main.tf': net('~> 9.0') });
  await run('pin');
  expect(results.map(({ code }) => code)).toEqual([1, 0, 1, 0, 1, 1, 2]);
  return results;
}

test.each(['text', 'github', 'markdown'])('%s output', async (format) => {
  for (const { line, stdout, stderr } of await outputs(format)) {
    expect(`${stdout}${stderr && `--- stderr\n${stderr}`}`).toMatchSnapshot(line);
  }
});

test('JSON output is what the report schema describes', async () => {
  const reports = (await outputs('json')).map(({ stdout }) => JSON.parse(stdout));
  expect(reports.flatMap(reportErrors)).toEqual([]);
  expect(reportErrors({ ...reports[0], findings: [{ ...reports[0].findings[0], novel: 1 }] })).not.toEqual([]);
  expect(reports[4].findings).toContainEqual(expect.objectContaining({ wanted: '5.2.0', newest: '6.0.0' }));
});

test('SARIF output is valid SARIF 2.1.0, and a run that failed claims no result', async () => {
  const logs = (await outputs('sarif')).map(({ stdout }) => JSON.parse(stdout));
  expect(logs.flatMap(sarifErrors)).toEqual([]);
  expect(sarifErrors({ ...logs[0], runs: [{ ...logs[0].runs[0], results: [{}] }] })).not.toEqual([]);

  const [{ results, tool }] = logs[0].runs;
  expect(results[0]).toMatchObject({
    ruleId: 'floating',
    level: 'error',
    locations: [{ physicalLocation: { artifactLocation: { uri: 'dev/main.tf' }, region: { startLine: 3 } } }],
  });
  expect(tool.driver.rules.map(({ id }) => id)).toEqual(reportSchema.properties.findings.items.properties.kind.enum);
  const [failed] = logs.at(-1).runs;
  expect(failed).not.toHaveProperty('results');
  expect(failed.invocations).toMatchObject([{ executionSuccessful: false, toolExecutionNotifications: [{}, {}] }]);
});

test('a code host gets paths from the top of the repository', async () => {
  const repo = scratch({ 'my infra/pinner.toml': '', 'my infra/main.tf': net('~> 5.1') });
  const check = async (format) =>
    (await runInProcess(repo, ['check', '--path', 'my infra', '--format', format])).stdout;
  expect(await check('github')).toMatch(/^::error file=my infra\/main.tf,line=3,/);
  expect(await check('sarif')).toContain('"uri": "my%20infra/main.tf"');
  expect(await check('json')).toContain('"path": "main.tf"');
});

describe('names and values stay text', () => {
  const odd = 'a,b: 100%\n::warning::x\r\u001b[31m\u009b\u202e ##[group] [link](https://u:hunter2@example.test) {0}';
  const place = { path: odd.replace(/ \[link.*/, ''), line: 1, column: 1 };
  const words = { ...place, name: odd, message: odd, hint: odd };
  const report = {
    references: [{ ...place, ecosystem: 'docker', name: odd, requested: odd, status: 'unpinnable', reason: odd }],
    findings: [{ ...words, kind: 'policy' }],
    warnings: [words],
    inventory: { totals: {}, unlocked: [odd], divergent: [{ kind: 'images', name: odd, pins: [] }] },
  };
  const outcomes = [{ command: 'audit', report }, { problems: [{ ...words, code: 'parse' }] }];

  test.each(['text', 'json', 'sarif', 'github', 'markdown', 'html'])('in %s', async (format) => {
    for (const outcome of outcomes) {
      const { stdout, stderr } = await render(outcome, { format });
      expect(stdout + stderr).not.toMatch(/[^\n\x20-\x7e]|##\[|hunter2/);
      const commands = (stdout + stderr).match(/^\s*::\w+/gm) ?? [];
      const wanted = outcome.problems ? ['::error'] : ['::error', '::warning'];
      expect(commands).toEqual(format === 'github' ? wanted : []);
    }
  });

  test('and a reader gets the very file name', async () => {
    const printed = async (format) => (await render(outcomes[0], { format })).stdout;
    expect(JSON.parse(await printed('json')).findings[0].path).toBe(place.path);
    expect(await printed('github')).toMatch(/^::error file=a%2Cb%3A 100%25%0A%3A%3Awarning%3A%3Ax%0D[^,:]*,line=1,/);
    const log = JSON.parse(await printed('sarif'));
    const [{ locations, message }] = log.runs[0].results;
    expect(sarifErrors(log)).toEqual([]);
    expect(decodeURIComponent(locations[0].physicalLocation.artifactLocation.uri)).toBe(place.path);
    expect(message.text).toContain('\\[link\\](https://***@example.test) {{0}}');
  });
});
