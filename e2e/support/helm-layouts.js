// Generates repositories with one chart and the values that override its image, for the real helm to render.
import fc from 'fast-check';
import { parse, stringify } from 'yaml';

export const REGISTRIES = ['reg.example.test', 'mirror.example.test'];
export const REPOSITORIES = ['fern/front', 'fern/mailer'];
export const TAGS = ['4.1', '4.2', '7.0'].flatMap((tag) => [tag, `${tag}-slim`]);

/** How a template ends an image, given the expression for its tag. */
const ENDINGS = {
  tag: (tag) => `:${tag}`,
  tagAndDigest: (tag) => `:${tag}{{ with .Values.image.digest }}@{{ . }}{{ end }}`,
  bareDigest: (tag) => `:${tag}{{ if .Values.image.digest }}@sha256:{{ .Values.image.digest }}{{ end }}`,
  digestOrTag: (tag) => `{{ if .Values.image.digest }}@{{ .Values.image.digest }}{{ else }}:${tag}{{ end }}`,
};

const SWITCHES = { inMap: '.Values.image.slim', outside: '.Values.slim' };

const chart = fc.record({
  ending: fc.constantFrom(...Object.keys(ENDINGS)),
  tagKey: fc.constantFrom('tag', 'tag', 'version'),
  slim: fc.constantFrom(undefined, ...Object.keys(SWITCHES)),
  hasLabel: fc.boolean(),
  hasHelper: fc.boolean(),
  followsAppVersion: fc.boolean(),
  subchartKey: fc.constantFrom(undefined, undefined, 'shop', 'alias'),
});

const CHANGES = ['tag', 'sameTag', 'repository', 'registry', 'slim', 'replicas'];
export const changes = fc.uniqueArray(fc.constantFrom(...CHANGES), { minLength: 1, maxLength: 2 });

const PLACES = ['top/values-@.yaml', 'top/@-values.yaml', 'top/ci/@.yml', 'top/ignored/@.yaml', 'envs/@.yaml'];
const valuesFile = fc.record({
  place: fc.constantFrom(...PLACES),
  changes,
  isExempt: fc.constantFrom(false, false, false, true),
  isFlow: fc.boolean(),
});

const release = fc.record({
  tool: fc.constantFrom('argo', 'argoString', 'argoParameters', 'flux', 'kustomize'),
  files: fc.uniqueArray(fc.nat(2), { maxLength: 2 }),
  inline: fc.option(changes, { freq: 3 }),
});

export const layout = fc.record({
  chart,
  files: fc.array(valuesFile, { minLength: 1, maxLength: 3 }),
  releases: fc.array(release, { maxLength: 2 }),
  fillsDigestKeys: fc.constantFrom(true, true, true, false),
});

/** The changes as `--set` takes them: pairs of a dotted key and a value. */
export function toAssignments({ tagKey, slim, subchartKey }, names) {
  const inChart = (key) => (subchartKey ? `${subchartKey}.${key}` : key);
  const assignments = {
    tag: [inChart(`image.${tagKey}`), '4.2'],
    sameTag: [inChart(`image.${tagKey}`), '4.1'],
    repository: [inChart('image.repository'), REPOSITORIES[1]],
    registry: ['global.imageRegistry', REGISTRIES[1]],
    slim: [inChart(slim === 'outside' ? 'slim' : 'image.slim'), true],
    replicas: [inChart('replicas'), 2],
  };
  return names.map((name) => assignments[name]);
}

export function toValues(chartModel, names) {
  const values = {};
  for (const [dotted, value] of toAssignments(chartModel, names)) {
    const keys = dotted.split('.');
    keys.slice(0, -1).reduce((map, key) => (map[key] ??= {}), values)[keys.at(-1)] = value;
  }
  return values;
}

function chartFiles({ ending, tagKey, slim, hasLabel, hasHelper, followsAppVersion, subchartKey }) {
  const tag = `{{ .Values.image.${tagKey} | default .Chart.AppVersion }}`;
  const name = '{{ .Values.global.imageRegistry | default .Values.image.registry }}/{{ .Values.image.repository }}';
  const image = name + ENDINGS[ending](slim ? `${tag}{{ if ${SWITCHES[slim]} }}-slim{{ end }}` : tag);
  const folder = { shop: 'top/charts/shop', alias: 'shop' }[subchartKey] ?? 'top';
  const values = {
    global: { imageRegistry: '' },
    replicas: 1,
    image: {
      registry: REGISTRIES[0],
      repository: REPOSITORIES[0],
      [tagKey]: followsAppVersion ? '' : '4.1',
      ...(ending !== 'tag' && { digest: '' }),
    },
  };
  const parent = { apiVersion: 'v2', name: 'top', version: '1.0.0' };
  const dependencies = [{ name: 'shop', alias: 'alias', version: '1.0.0', repository: 'file://../shop' }];
  return {
    ...(subchartKey && {
      'top/Chart.yaml': stringify(subchartKey === 'alias' ? { ...parent, dependencies } : parent),
      'top/values.yaml': 'global: {}\n',
    }),
    [`${folder}/Chart.yaml`]: stringify({ ...parent, name: subchartKey ? 'shop' : 'top', appVersion: '7.0' }),
    [`${folder}/values.yaml`]: stringify(values),
    [`${folder}/templates/_image.tpl`]: hasHelper ? `{{- define "image" -}}\n${image}\n{{- end -}}\n` : '',
    [`${folder}/templates/pod.yaml`]: `apiVersion: v1
kind: Pod
metadata:
  name: shop
  labels: {replicas: "{{ .Values.replicas }}"${hasLabel ? `, version: "${tag}"` : ''} }
spec:
  containers:
    - name: shop
      image: "${hasHelper ? '{{ include "image" . }}' : image}"
`,
  };
}

const application = (helm) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  spec: { source: { repoURL: 'https://git.example.test/shop.git', path: 'top', helm } },
});

/** For each tool: its file for a release, and how to read the inline values back from that file. */
export const TOOLS = {
  argo: {
    write: (files, values) => application({ valueFiles: files.map((path) => `/${path}`), valuesObject: values }),
    read: ({ spec }) => spec.source.helm.valuesObject,
  },
  argoString: {
    write: (files, values) => application({ valueFiles: files.map((path) => `../${path}`), values: stringify(values) }),
    read: ({ spec }) => parse(spec.source.helm.values),
  },
  argoParameters: {
    write: (files, _, assignments) =>
      application({
        valueFiles: files.map((path) => `/${path}`),
        parameters: assignments.map(([name, value]) => ({ name, value: String(value) })),
      }),
    read: (_, original) => original,
  },
  flux: {
    write: (files, values) => ({
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      spec: {
        chart: {
          spec: { chart: './top', sourceRef: { kind: 'GitRepository' }, valuesFiles: ['top/values.yaml', ...files] },
        },
        values,
      },
    }),
    read: ({ spec }) => spec.values,
  },
  kustomize: {
    write: (files, values) => ({
      helmGlobals: { chartHome: '..' },
      helmCharts: [{ name: 'top', valuesInline: values, additionalValuesFiles: files.map((path) => `../${path}`) }],
    }),
    read: ({ helmCharts }) => helmCharts[0].valuesInline,
    inlineComesFirst: true,
  },
};

/**
 * The repository's files, and each way in which its chart is installed. An installation is a function from a reader of
 * the files to the texts that `helm template` gets with `-f`, in order.
 */
export function buildRepository({ chart: chartModel, files, releases, fillsDigestKeys }) {
  const texts = {
    'pinner.toml': `ignore = ["top/ignored"]\necosystems.helm = true\nhelm.fill_digest_keys = ${fillsDigestKeys}\n`,
    ...chartFiles(chartModel),
  };
  const paths = files.map(({ place }, at) => place.replace('@', `env${at}`));
  for (const [at, { changes: names, isExempt, isFlow }] of files.entries()) {
    const text = stringify(toValues(chartModel, names), { collectionStyle: isFlow ? 'flow' : 'block', lineWidth: 0 });
    texts[paths[at]] = isExempt ? text.replace(/\n/g, ' # pinner:ignore\n') : text;
  }
  const declared = releases.map(({ tool, files: indexes, inline }, at) => {
    const { write, read, inlineComesFirst } = TOOLS[tool];
    const path = `release${at}/${tool === 'kustomize' ? 'kustomization' : 'release'}.yaml`;
    const named = indexes.flatMap((index) => paths[index] ?? []);
    const values = toValues(chartModel, inline ?? []);
    texts[path] = stringify(write(named, values, toAssignments(chartModel, inline ?? [])));
    return (readFile) => {
      const own = stringify(read(parse(readFile(path)), values));
      return inlineComesFirst ? [own, ...named.map(readFile)] : [...named.map(readFile), own];
    };
  });
  const alone = paths.filter((path) => path.startsWith('top/')).map((path) => (readFile) => [readFile(path)]);
  return { texts, installations: [() => [], ...alone, ...declared] };
}
