// Where `pin` writes an image's digest in values.yaml depends on how the chart's templates use the image's fields.
import { parse } from 'yaml';
import { scratch, upstream } from '../../../../testing/jest.mjs';
import { digestOf } from '../../../../testing/upstream.mjs';
import { pin } from '../../src/commands/pin';

const FRONT = 'reg.example.test/fern/front';
const PLAIN = 'image: {{ .Values.image.repository }}:{{ .Values.image.tag }}';
const KEYED = `${PLAIN}{{ with .Values.image.digest }}@{{ . }}{{ end }}`;
const LABEL = '\nversion: {{ .Values.image.tag }}';
const REMOTE = 'dependencies: [{name: common, version: 1.0.0, repository: "https://charts.example.test"}]';

const digest = (tag, repository = FRONT) => digestOf(repository, tag);
const appended = { tag: `4.1@${digest('4.1')}` };
const keyed = { tag: '4.1', digest: digest('4.1') };

let env;
beforeAll(async () => {
  ({ env } = await upstream(`image ${FRONT} 4.1 v7.0 4.1-slim`, `image mirror.example.test/fern/front 4.1`));
});

/** The image's map after pin, or the reason why it is unpinnable. */
async function outcome(template, { image = {}, values = {}, chart = '', files = {} } = {}) {
  const repo = scratch({
    'pinner.toml': '[ecosystems]\nhelm = true\n',
    'Chart.yaml': `name: shop\nappVersion: "7.0"\n${chart}`,
    'values.yaml': JSON.stringify({ image: { repository: FRONT, tag: '4.1', digest: '', ...image }, ...values }),
    'templates/pod.yaml': template,
    ...files,
  });
  const { references } = await pin({ path: repo.root, env: { ...repo.env, ...env } });
  const { reason } = references.find(({ path }) => path === 'values.yaml');
  return reason ?? parse(repo.read('values.yaml')).image;
}

test.each([
  ['with', '{{ with .Values.image }}image: "{{ .repository }}:{{ .tag | toString }}"{{ end }}'],
  [
    'variables',
    '{{ $i := $.Values.image }}{{ $t := required "tag" $i.tag }}image: {{ printf "%s:%v" $i.repository $t | quote }}',
  ],
  ['index', 'image: {{ index .Values "image" "repository" }}:{{ get (.Values).image "tag" }}'],
  ['a test for being set', `{{ if ne .Values.image.tag "" }}${PLAIN}{{ end }}`],
  ['a feature that is off', `{{ if .Values.enabled }}\n${PLAIN}\n{{ end }}`],
  ['a comment', `{{/* {{ .Values.image.tag }} */}}${PLAIN}`],
  ['an argument', 'args: ["--image={{ .Values.image.repository }}:{{ .Values.image.tag }}", "-v"]'],
  [
    'a helper that chooses its separator',
    `{{ define "i" }}{{ $s := ":" }}{{ $e := .root.tag }}{{ if .root.digest }}{{ $s = "@" }}{{ $e = .root.digest }}{{ end }}
    {{- printf "%s%s%s" .root.repository $s $e }}{{ end }}image: {{ include "i" (dict "root" .Values.image) }}`,
  ],
])('the digest joins a tag that is read through %s', async (_, template) =>
  expect(await outcome(template)).toMatchObject({ ...appended, digest: '' }),
);

test.each([
  ['a label', LABEL],
  ['a label of a feature that is off', `{{ if .Values.enabled }}${LABEL}{{ end }}`],
  ['a label, through a variable', '{{ with .Values.image }}{{ $v := .tag }}\nversion: {{ $v | quote }}{{ end }}'],
  ['a helper that only a value or a parent chart could include', `{{ define "labels" }}${LABEL}{{ end }}`],
  ['a comparison', '\npull: {{ if eq .Values.image.tag "latest" }}Always{{ end }}'],
  ['a cut', '\nname: {{ .Values.image.tag | trunc 63 }}'],
  ['another image', '\nimage: worker:{{ .Values.image.tag }}'],
])('the digest key is filled where the tag is also in %s', async (_, use) => {
  expect(await outcome(KEYED + use)).toMatchObject(keyed);
  expect(await outcome(PLAIN + use)).toMatch(/^a template .* have every template write `digest`/);
});

test('the digest joins the tag where the template provides for a digest key that the values lack', async () =>
  expect(await outcome(KEYED, { image: { digest: undefined } })).toEqual({ repository: FRONT, ...appended }));

test('a helper is followed from a file that names no image', async () => {
  const files = {
    'templates/_helpers.tpl':
      '{{ define "a" }}{{ template "b" . }}{{ end }}{{ define "b" }}{{ .Values.image.tag }}{{ end }}',
    'templates/deep/service.yaml': 'version: {{ include "a" . }}',
  };
  expect(await outcome(KEYED, { files })).toMatchObject(keyed);
});

test('templates count even where they are ignored', async () => {
  const files = { 'pinner.toml': 'ignore = ["templates/**"]\n[ecosystems]\nhelm = true\n' };
  expect(await outcome(KEYED + LABEL, { files })).toMatchObject(keyed);
});

test('a digest is written without its algorithm where the template has that', async () =>
  expect(await outcome(KEYED.replace('@', '@sha256:') + LABEL)).toMatchObject({ digest: digest('4.1').slice(7) }));

test('the digest is that of the image that is rendered', async () => {
  const slim = KEYED.replace('{{ with', '{{ ternary "-slim" "" .Values.slim }}{{ with');
  expect(await outcome(slim, { values: { slim: true } })).toMatchObject({ digest: digest('4.1-slim') });
  expect(await outcome(slim, { values: { slim: false } })).toMatchObject(keyed);
  const mirrored = PLAIN.replace('{{', '{{ .Values.global.registry | default .Values.image.registry }}/{{');
  const image = { registry: 'reg.example.test', repository: 'fern/front' };
  expect(await outcome(mirrored, { image, values: { global: { registry: 'mirror.example.test' } } })).toMatchObject({
    tag: `4.1@${digest('4.1', 'mirror.example.test/fern/front')}`,
  });
});

test.each([
  ['{{ .Values.image.tag | default (printf "v%s" .Chart.AppVersion) }}', 'v7.0'],
  ['v{{ default .Chart.AppVersion .Values.image.tag }}', '7.0'],
])('an empty tag becomes what %s makes of appVersion', async (tag, written) =>
  expect(await outcome(`image: {{ .Values.image.repository }}:${tag}`, { image: { tag: '' } })).toMatchObject({
    tag: `${written}@${digest('v7.0')}`,
  }),
);

test.each([
  ['a library chart', '{{ include "common.pod" . }}', { chart: REMOTE }],
  ['an operator', 'spec: {{ toYaml .Values.image }}', {}],
  ['a template that does not parse', `${PLAIN}{{ if }`, {}],
  [
    'a schema',
    KEYED,
    { files: { 'values.schema.json': '{"properties":{"image":{"properties":{"tag":{"maxLength":9}}}}}' } },
  ],
])('the tag stays as it is for %s', async (_, template, options) =>
  expect(await outcome(template, options)).toMatchObject(keyed),
);

test('one tag for several images is unpinnable', async () => {
  const template = ['a', 'b'].map((name) => PLAIN.replace(':{{', `/${name}:{{`)).join('\n');
  expect(await outcome(template)).toMatch('several images');
});

test('templates that double without end, or include themselves, are given up on', async () => {
  const doubling = `{{ $x := .Values.image.tag }}${'{{ $x = print $x " " $x }}'.repeat(80)}{{ $x }}`;
  const looping = '{{ define "a" }}{{ include "a" (dict "x" .) }}{{ end }}{{ include "a" .Values.image.tag }}';
  for (const use of [doubling, looping]) expect(await outcome(`${KEYED}\n${use}`)).toMatchObject(keyed);
});
