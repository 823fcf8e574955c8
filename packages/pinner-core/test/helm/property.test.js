// For generated charts and releases: pin changes only the pins, check passes, and a second pin changes nothing.
import fc from 'fast-check';
import { scratch, upstream } from '../../../../testing/jest.mjs';
import { seeded } from '../../../../testing/seeded.mjs';
import { digestOf } from '../../../../testing/upstream.mjs';
import { check } from '../../src/commands/check';
import { pin } from '../../src/commands/pin';

const URL = 'https://charts.example.test/stable';
const FRONT = 'reg.example.test/fern/front';
const RESOLVED = {
  '^1.0.0': '1.10.0',
  1.6: '1.6.5',
  '1.x': '1.10.0',
  latest: '2.0.0',
  '1.6.2': '1.6.2',
  '~1.6': '1.6.5',
};

const layout = fc.record({
  quote: fc.constantFrom('', '"', "'"),
  comment: fc.constantFrom('', ' # why', '   #: "x"'),
  flow: fc.boolean(),
  reversed: fc.boolean(),
});
const request = fc.record({ layout, constraint: fc.constantFrom(...Object.keys(RESOLVED)) });
const image = fc.record({
  layout,
  tag: fc.constantFrom('4.1', '4.10'),
  form: fc.constantFrom('string', 'map', 'label'),
});
const workspace = fc.record({
  dependencies: fc.array(request, { minLength: 1, maxLength: 3 }),
  release: request,
  application: request,
  images: fc.array(image, { minLength: 1, maxLength: 3 }),
  eol: fc.constantFrom('\n', '\r\n'),
  bom: fc.constantFrom('', '\ufeff'),
  last: fc.boolean(),
});

/** Renders a YAML map, in flow style or as a block at `indent`, to be appended to a `key:` or a `-`. */
function map({ quote, comment, flow, reversed }, indent, fields) {
  const pairs = Object.entries(fields).map(([key, value]) =>
    /^[{"]/.test(value) ? `${key}: ${value}` : `${key}: ${quote}${value}${quote}`,
  );
  if (reversed) pairs.reverse();
  return flow
    ? ` {${pairs.join(', ')}}${comment}`
    : pairs.map((pair) => `\n${' '.repeat(indent)}${pair}${comment}`).join('');
}

/** The files before or after pin. */
function filesOf({ dependencies, release, application, images, eol, bom, last }, pinned) {
  const version = ({ constraint }) => (pinned ? RESOLVED[constraint] : constraint);
  const fieldsOf = ({ tag, form }) => {
    const digest = pinned ? digestOf(FRONT, tag) : '';
    const tagged = pinned ? `${tag}@${digest}` : tag;
    if (form === 'string') return { name: 'x', image: `${FRONT}:${tagged}` };
    return { repository: FRONT, ...(form === 'map' ? { tag: tagged } : { tag, digest: `"${digest}"` }) };
  };
  const template = ({ form }, at) =>
    form === 'label'
      ? `{{ with .Values.part${at} }}a: {{ .tag }}\nb: {{ .repository }}:{{ .tag }}@{{ .digest }}{{ end }}`
      : '';
  const files = {
    'Chart.yaml': `name: shop\ndependencies:${dependencies
      .map((each) => `\n  -${map(each.layout, 4, { name: 'beacon', version: version(each), repository: URL })}`)
      .join('')}`,
    'values.yaml': images.map((each, at) => `part${at}:${map(each.layout, 2, fieldsOf(each))}`).join('\n\n'),
    'templates/pod.yaml': images.map(template).join('\n'),
    'deploy/all.yaml': [
      `apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: fern}\nspec: {url: "${URL}"}`,
      'apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  chart:\n    spec:' +
        map(release.layout, 6, { chart: 'beacon', version: version(release), sourceRef: '{name: fern}' }),
      'apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:' +
        map(application.layout, 4, { repoURL: URL, chart: 'beacon', targetRevision: version(application) }),
    ].join('\n---\n'),
  };
  const saved = (text) => bom + `${text}${last ? '\n' : ''}`.replaceAll('\n', eol);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, saved(text)]));
}

test('pin changes only the pins, once', async () => {
  const { env } = await upstream(
    'chart charts.example.test/stable/beacon 1.6.2 1.6.5 1.10.0 2.0.0',
    `image ${FRONT} 4.1 4.10`,
  );
  const property = fc.asyncProperty(workspace, async (model) => {
    const repo = scratch({ 'pinner.toml': '[ecosystems]\nhelm = true\n', ...filesOf(model, false) });
    const options = { path: repo.root, env: { ...repo.env, ...env } };
    await pin(options);
    expect(repo.snapshot()).toMatchObject(filesOf(model, true));
    expect((await check(options)).findings).toEqual([]);
    expect((await pin({ ...options, offline: true })).changes).toEqual([]);
  });
  await fc.assert(property, seeded(40));
});
