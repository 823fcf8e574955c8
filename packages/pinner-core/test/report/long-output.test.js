import MarkdownIt from 'markdown-it';
import { runInProcess } from '../../../../testing/in-process.mjs';
import { scratch, upstream } from '../../../../testing/jest.mjs';
import { render } from '../../src';
import { redact } from '../../src/util/redact';

const call = (name, source, version) => `module "${name}" {\n  source  = "${source}"\n  version = "${version}"\n}\n`;
const range = (count) => [...Array(count).keys()];
const linesOf = ({ stdout, stderr }) => (stdout + stderr).trimEnd().split('\n');

/** Sixty roots without a native lock. Each has one module that all use, and one of its own. */
const large = () =>
  scratch(
    Object.fromEntries(
      range(60).map((index) => [
        `envs/e${index}/main.tf`,
        call(`net${index}`, 'fernlab/net/aws', `~> 5.${index % 2}`) + call('own', `fernlab/m${index}/aws`, '~> 1.0'),
      ]),
    ),
  );

describe('many findings', () => {
  test('are grouped by dependency, and the rest is counted', async () => {
    const lines = linesOf(await runInProcess(large(), ['check']));
    expect(lines[0]).toBe(
      '60  floating  terraform fernlab/net/aws: ~> 5.0 | ~> 5.1  at envs/e0/main.tf:3:3 and 59 more',
    );
    expect(lines).toContain('21 more findings not shown. `--verbose` lists each one.');
    expect(lines.length).toBeLessThanOrEqual(50);
  });

  test('are all listed with --verbose', async () => {
    const lines = linesOf(await runInProcess(large(), ['check', '--verbose']));
    expect(lines.filter((line) => line.endsWith(' floats'))).toHaveLength(120);
  });

  test('do not hide one that `pin` cannot fix', async () => {
    const repo = large();
    repo.write({
      'pinner.toml': '[sources]\nmodules = ["fernlab/**"]\n',
      'z.tf': call('z', 'stranger/z/aws', '~> 1.0'),
    });
    const lines = linesOf(await runInProcess(repo, ['check']));
    expect(lines.slice(0, 2)).toEqual([
      expect.stringMatching(/policy .*stranger.* z\.tf/),
      expect.stringContaining('hint:'),
    ]);
  });
});

test('like warnings are folded into one, and a summary only counts them', async () => {
  const repo = large();
  const warnings = async (...flags) =>
    (await runInProcess(repo, ['audit', ...flags])).stderr.split('\n').filter(Boolean);
  expect(await warnings()).toEqual([
    expect.stringContaining('the root envs/e0 has no .terraform.lock.hcl'),
    expect.stringContaining('and 59 more like it at envs/e1/main.tf'),
  ]);
  expect(await warnings('--verbose')).toHaveLength(60);
  const summary = linesOf(await runInProcess(repo, ['audit', '--summary']));
  expect(summary).toContain('`pinner audit` shows 60 warnings.');
  expect(summary.length).toBeLessThanOrEqual(20);
});

describe('the source line', () => {
  const shown = async (files) => linesOf(await runInProcess(scratch(files), ['check'])).slice(1, 3);
  const VERSION = ['    3 | version = "~> 5.1"', '      |            ^^^^^^'];
  const NET = call('net', 'fernlab/net/aws', '~> 5.1');

  test.each([
    ['a clean file', NET],
    ['CRLF and a byte order mark', `\ufeff${NET.replaceAll('\n', '\r\n')}`],
    ['tabs', NET.replace(/^ {2}/gm, '\t')],
  ])('has its value underlined with %s', async (_, text) => {
    expect(await shown({ 'main.tf': text })).toEqual(VERSION);
  });

  test('allows for wide characters', async () => {
    expect(await shown({ 'compose.yaml': 'services:\n  web: { hostname: 東京, image: redis }\n' })).toEqual([
      '    2 | web: { hostname: 東京, image: redis }',
      `      | ${' '.repeat(30)}^^^^^`,
    ]);
  });

  test('hides a password and escapes a control character', async () => {
    const { stdout } = await runInProcess(
      scratch({ 'a.tf': NET.replace('1"', '1" # \x1b[2J https://u:hunter2@x.test') }),
      ['check'],
    );
    expect(stdout).toContain('# \\u001b[2J https://***@x.test');
  });

  test('is left out of JSON, and where the line is minified', async () => {
    const repo = scratch({
      'package.json': JSON.stringify({ description: 'x'.repeat(600), dependencies: { a: '^1' } }),
      'main.tf': NET,
    });
    expect((await runInProcess(repo, ['check'])).stdout).not.toContain('xxx');
    expect((await runInProcess(repo, ['check', '--format', 'json'])).stdout).not.toContain('version = ');
  });
});

test('two digests that differ only at the end stay whole', async () => {
  const [a, b] = ['a', 'b'].map((last) => `sha256:${'0'.repeat(63)}${last}`);
  const findings = [
    { kind: 'drift', path: 'f', line: 1, column: 1, message: `the source has ${a}, and the lock has ${b}` },
  ];
  const { stdout } = await render({ command: 'check', report: { references: [], findings, warnings: [] } });
  expect(stdout).toContain(findings[0].message);
});

test("Markdown keeps a user's text inside code spans, and a table's cells in place", async () => {
  const odd = 'a|b \\| `c` ``d <img src=x> @team #1 [e](https://example.test) **f**';
  const place = { path: odd, line: 1, column: 1 };
  const report = {
    references: [{ ...place, ecosystem: 'docker', name: odd, requested: '1', status: 'unpinnable', reason: odd }],
    findings: [{ ...place, kind: 'policy', message: odd, hint: odd }],
    warnings: [{ message: odd }],
    inventory: { totals: {}, unlocked: [odd], divergent: [] },
  };
  for (const outcome of [{ command: 'audit', report }, { problems: [{ code: 'parse', message: odd, hint: odd }] }]) {
    const markdown = new MarkdownIt({ html: true, linkify: true });
    const tokens = markdown.parse((await render(outcome, { format: 'markdown' })).stdout, {});
    const parts = tokens.flatMap(({ children }) => children ?? []);
    const spans = parts.filter(({ type }) => type === 'code_inline').map(({ content }) => content);
    expect(spans.filter((span) => span.includes(odd))).toHaveLength(outcome.problems ? 2 : 8);
    expect(parts.filter(({ type, content }) => type !== 'code_inline' && /team|img|link/.test(content + type))).toEqual(
      [],
    );
  }
});

test.each([
  ['https://robot:a/b#c?d@host.test/x', 'https://robot:***/***@host.test/x'],
  ['https://robot:12/b@host.test/x', 'https://robot:***/***@host.test/x'],
  ['robot:a/b@host.test/x is refused', 'robot:***/***@host.test/x is refused'],
  ['git+ssh://host.test:/x.git@main', undefined],
  ['https://me@corp.test:a/b@host.test/x', 'https://***@corp.test:***/***@host.test/x'],
  ['https://u:a#b@host.test/x', 'https://u:***/***@host.test/x'],
  ['git::ssh://git@host.test/org/x.git?ref=v1', undefined],
  ['git::https://host.test/x.git@charts.yaml/y', undefined],
  ['git::https://me@host.test/x', 'git::https://***@host.test/x'],
  ['npm:@scope/x@1.2', undefined],
  ['git+https://host.test:8443/x.git@v1.2', undefined],
  ['git+https://localhost:8443/x.git@main', undefined],
  ['git+ssh://git@host.test/x.git@main', undefined],
  ['oci://host.test:5000/x@sha256:abc', undefined],
  ['docker://node:22@sha256:abc', undefined],
  ['file://C:/work/@scope/x', undefined],
])('%s is shown as %s', (text, shown = text) => expect(redact(text)).toBe(shown));

test('PINNER_DEBUG logs each request and decision, and no secret', async () => {
  const { env } = await upstream(
    'module registry.terraform.io/fernlab/net/aws 5.1.0',
    'quirk registry.terraform.io token opensesame',
    'git git.example.test/fernlab/dns @main',
  );
  const git =
    'module "dns" {\n  source = "git::https://robot:opensesame@git.example.test/fernlab/dns.git?ref=main"\n}\n';
  const repo = scratch(
    { 'main.tf': call('net', 'fernlab/net/aws', '~> 5.1') + git },
    { ...env, TF_TOKEN_registry_terraform_io: 'opensesame', PINNER_DEBUG: '1' },
  );
  const { stdout, stderr } = await repo.pinner('pin', '--keep-going', '--format', 'json');
  expect(stderr).toMatch(/^debug: GET https:\/\/registry.terraform.io\/\S+\/versions via http:\S+: 200 \(\d+ ms\)$/m);
  expect(stderr).toMatch(/^debug: git .*ls-remote /m);
  expect(stderr).toContain('debug: main.tf:3 net (~> 5.1): 5.1.0, from a lookup');
  expect(JSON.parse(stdout).rewrites[0]).toMatchObject({ to: '5.1.0' });
  expect(stdout + stderr).not.toContain('opensesame');
});
