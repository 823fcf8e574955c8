// Generates kustomize layouts: a base, a component, and overlays with images, patches, replacements and variables.
import fc from 'fast-check';
import { stringify } from 'yaml';

export const REPOSITORIES = ['fern/web', 'fern/side', 'mirror/web'].map((name) => `reg.example.test/${name}`);
export const TAGS = ['1', '2', '1-slim', '2-slim', 'latest'];

const [WEB, SIDE, MIRROR] = REPOSITORIES;
const POD = 'spec.template.spec';
const POINTER = '/spec/template/spec';

const oneOf = fc.constantFrom;
const image = oneOf(`${WEB}:1`, `${WEB}:1`, `${WEB}:1`, `${WEB}:2`, `${SIDE}:1`, `${SIDE}:1`, `${MIRROR}:1`, WEB);
const container = oneOf('main', 'side');
const index = oneOf(0, 0, 1);
const object = oneOf('shop', 'shop', 'cart').map((name) => ({ kind: 'Deployment', name }));
const selector = fc.oneof(
  object,
  oneOf({ kind: 'Deployment' }, { labelSelector: 'app=shop' }, { kind: 'Deployment', name: '.*ca.*' }),
);
const imagePath = fc.oneof(
  index.map((at) => `${POD}.containers.${at}.image`),
  container.map((name) => `${POD}.containers.[name=${name}].image`),
);
const cut = oneOf([':', 0], [':', 1], [':', 1], ['/', 0], ['/', 1], ['/', 2], ['@', 0]).map(([delimiter, at]) => ({
  delimiter,
  index: at,
}));

/** Each step gives the keys that it adds to a kustomization, and under `files` the files that those name. */
const generate = (...parts) => fc.tuple(...parts.slice(0, -1)).map((values) => parts.at(-1)(...values));

const imageEntry = generate(
  oneOf(WEB, WEB, SIDE, MIRROR, `${WEB}:1`, 'reg.example.test/fern/(web|side)'),
  oneOf({ newTag: '2' }, { newTag: '1' }, { newName: MIRROR }, { newName: MIRROR }, { newName: MIRROR, newTag: '2' }),
  oneOf('entry', 'entry', 'entry', 'transformer'),
  (name, change, form) => (file) =>
    form === 'entry'
      ? { images: [{ name, ...change }] }
      : { transformers: [file(builtin('ImageTagTransformer', { imageTag: { name, ...change } }))] },
);

let transformers = 0;
const builtin = (kind, fields) => ({
  apiVersion: 'builtin',
  kind,
  metadata: { name: `t${++transformers}` },
  ...fields,
});

const toWorkload = ({ kind, name }, containers, metadata) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name, ...metadata },
  spec: { template: { spec: { containers } } },
});

const mergePatch = generate(
  object,
  container,
  fc.oneof(
    image.map((text) => ({ image: text })),
    oneOf({ imagePullPolicy: 'Never' }, { imagePullPolicy: 'Always' }, { workingDir: '/srv' }),
  ),
  fc.boolean(),
  (target, name, fields, isInline) => (file) => {
    const patch = toWorkload(target, [{ name, ...fields }]);
    return { patches: [isInline ? { patch: stringify(patch) } : { path: file(patch) }] };
  },
);

const operation = fc.oneof(
  { weight: 3, arbitrary: generate(index, image, (at, value) => ({ op: 'test', path: `${at}/image`, value })) },
  generate(index, image, (at, value) => ({ op: 'replace', path: `${at}/image`, value })),
  generate(image, (text) => ({ op: 'add', path: '0', value: { name: 'first', image: text } })),
  generate(index, (at) => ({ op: 'add', path: `${at}/imagePullPolicy`, value: 'Never' })),
  oneOf({ op: 'test', path: '0/name', value: 'main' }),
  oneOf({ op: 'copy', from: `${POINTER}/containers/0/image`, path: '1/image' }),
);

const jsonPatch = generate(
  object,
  selector,
  operation,
  oneOf('inline', 'file', 'json', 'patchesJson6902', 'transformer'),
  (one, target, { path, ...fields }, form) =>
    (file) => {
      const operations = [{ ...fields, path: `${POINTER}/containers/${path}` }];
      if (form === 'patchesJson6902')
        return { [form]: [{ target: { group: 'apps', version: 'v1', ...one }, path: file(operations) }] };
      if (form === 'file') return { patches: [{ target, path: file(operations) }] };
      const fieldsOfPatch = { target, patch: form === 'json' ? JSON.stringify(operations) : stringify(operations) };
      return form === 'transformer'
        ? { transformers: [file(builtin('PatchTransformer', fieldsOfPatch))] }
        : { patches: [fieldsOfPatch] };
    },
);

const fromImage = generate(
  object,
  imagePath,
  fc.option(cut, { nil: undefined, freq: 2 }),
  object,
  fc.oneof(
    imagePath,
    oneOf('metadata.labels.version', 'metadata.annotations.note', `${POD}.containers.[name=main].env.0.value`),
  ),
  (from, fieldPath, options, select, target) => ({
    source: { ...from, fieldPath, options },
    targets: [{ select, fieldPaths: [target] }],
  }),
);

const intoImage = generate(
  selector,
  imagePath,
  oneOf(['tag', ':', 1], ['name', ':', 0], ['folder', '/', 1], ['image', '@', 0], ['image']),
  (select, path, [key, delimiter, at]) => ({
    source: { kind: 'ConfigMap', name: 'settings', fieldPath: `data.${key}` },
    targets: [{ select, fieldPaths: [path], options: delimiter && { delimiter, index: at } }],
  }),
);

const replacement = generate(fc.oneof(fromImage, intoImage), fc.boolean(), (fields, isInline) => (file) => ({
  replacements: [isInline ? fields : { path: file(fields) }],
}));

const variable = generate(object, index, oneOf('WHOLE', 'PART'), (objref, at, name) => () => ({
  vars: [
    { name, objref: { apiVersion: 'apps/v1', ...objref }, fieldref: { fieldpath: `${POD}.containers[${at}].image` } },
  ],
}));

const metadata = oneOf({ namePrefix: 'x-' }, { namespace: 'lab' }, { labels: [{ pairs: { app: 'shop' } }] }).map(
  (keys) => () => keys,
);

const steps = fc.array(fc.oneof(imageEntry, imageEntry, mergePatch, jsonPatch, replacement, variable, metadata), {
  maxLength: 2,
});

const toDeployment = (name, [main, side]) =>
  toWorkload(
    { kind: 'Deployment', name },
    [
      { name: 'main', image: main, env: [{ name: 'NOTE', value: 'none' }], args: ['--own=$(WHOLE)', '$(PART)-slim'] },
      { name: 'side', image: side },
    ],
    { labels: { app: name, version: 'none' }, annotations: { note: 'none' } },
  );

/** The files of one folder. */
function toFolder(folder, keys, chosen) {
  const files = {};
  const file = (content) => {
    const name = `step${Object.keys(files).length}.yaml`;
    files[`${folder}/${name}`] = stringify(content);
    return name;
  };
  const kustomization = { ...keys };
  for (const [key, value] of chosen.flatMap((step) => Object.entries(step(file))))
    kustomization[key] = Array.isArray(value) ? [...(kustomization[key] ?? []), ...value] : value;
  return { ...files, [`${folder}/kustomization.yaml`]: stringify(kustomization, { lineWidth: 0 }) };
}

/** `files` has the top-level kustomizations `prod` and `lab`. `late` adds a third, `late`, over the same base. */
export const layouts = generate(
  fc.tuple(image, image),
  fc.tuple(steps, steps, steps, steps, steps),
  fc.oneof(jsonPatch, replacement, variable),
  fc.boolean(),
  (cart, [base, extra, middle, prod, lab], late, hasProjects) => {
    const data = { tag: '2', name: MIRROR, folder: 'mirror', image: `${WEB}:2` };
    const projects = hasProjects ? ['base', 'extra', 'middle', 'prod', 'lab', 'late'] : [];
    return {
      files: {
        'pinner.toml': '[ecosystems]\nk8s = true\n',
        ...Object.fromEntries(projects.map((folder) => [`${folder}/project.json`, '{}'])),
        'base/shop.yaml': stringify(toDeployment('shop', [`${WEB}:1`, `${SIDE}:1`])),
        'base/cart.yaml': stringify(toDeployment('cart', cart)),
        'base/settings.yaml': stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data }),
        ...toFolder('base', { resources: ['shop.yaml', 'cart.yaml', 'settings.yaml'] }, base.slice(1)),
        ...toFolder('extra', { apiVersion: 'kustomize.config.k8s.io/v1alpha1', kind: 'Component' }, extra),
        ...toFolder('middle', { resources: ['../base'] }, middle),
        ...toFolder('prod', { resources: ['../middle'], components: ['../extra'] }, prod),
        ...toFolder('lab', { resources: ['../base'] }, lab),
      },
      late: toFolder('late', { resources: ['../base'] }, [late]),
    };
  },
);
