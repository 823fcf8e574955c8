// Generates files that name images and actions. A file is a list of lines, in which «a|b» is `a` before `pin`, `b` after.
import fc from 'fast-check';
import { commitOf, digestOf } from '../../../../testing/upstream.mjs';

export const UPSTREAM = [
  'image docker.io/library/nginx 1.27 latest',
  'image reg.example.test:5000/fern/app 4.10',
  'git github.com/fernlab/kit @main v4=v4.1.0 v4.1.0!',
];

const IMAGES = [
  ['nginx', digestOf('docker.io/library/nginx', 'latest')],
  ['docker.io/nginx:1.27', digestOf('docker.io/library/nginx', '1.27')],
  ['reg.example.test:5000/fern/app:4.10', digestOf('reg.example.test:5000/fern/app', '4.10')],
];

const pick = fc.constantFrom;
const some = (arbitrary, minLength = 0) => fc.array(arbitrary, { minLength, maxLength: 3 }).map((each) => each.flat());
const build = (parts, make) => fc.tuple(...parts).map((values) => make(...values));
const indented = (lines, first = '  ') => lines.map((line, index) => (index === 0 ? first : '  ') + line);

const image = pick(...IMAGES.flatMap(([text, digest]) => [`${text}«|@${digest}»`, `${text}«@${digest}|@${digest}»`]));
const quote = pick('', '"', "'");
const comment = pick('', ' # image: missing 🌱', '\t#x y');

const imageEntry = fc.oneof(
  build([image, quote, comment], (text, q, note) => [`image: ${q}${text}${q}${note}`]),
  build([image, pick('>-', '|-', '')], (text, header) => [`"image" : ${header}`, `    ${text}`]),
);
const noise = pick(
  [],
  [''],
  ['# image: missing'],
  ['command: |', '  image: missing', '  uses: a/b@c'],
  ['x: {image: missing}'],
);
const container = fc.oneof(
  build([noise, imageEntry, noise], (before, entry, after) => ['name: c', ...before, ...entry, ...after]),
  build([image, quote], (text, q) => [`{name: c, image: ${q}${text}${q}}`]),
);

const instruction = fc.oneof(
  build([pick('FROM', 'from', ' FROM\t--platform=$BUILDPLATFORM'), image, pick('', ' AS build')], (...words) => [
    `${words[0]} ${words[1]}${words[2]}`,
  ]),
  build([image], (text) => ['FROM \\', '# comment', `  ${text} \\`, '  as other']),
  build([image], (text) => [`COPY --chown=1:1 --from=${text} /a /b`]),
  build([image], (text) => ['RUN --mount=type=cache,target=/c \\ ', `  --mount=type=bind,from=${text},target=/t true`]),
  pick(
    [''],
    ['# FROM missing \\'],
    ['COPY --from=0 / /'],
    ['RUN echo \\', 'FROM missing'],
    ['RUN echo "<<EOT" --from=missing'],
    ['RUN <<EOT', 'FROM missing', 'EOT'],
    ["COPY <<-'A' <<B /", '\tFROM missing', '\tA', 'FROM missing', 'B'],
  ),
);
const dockerfile = build([some(instruction, 1), some(instruction)], (a, b) => ['FROM scratch', ...a, ...b]);

const compose = fc
  .array(container, { minLength: 1, maxLength: 3 })
  .map((services) => [
    'services:',
    ...indented(services.flatMap((lines, index) => [`s${index}:`, ...indented(lines)])),
  ]);

const nest = (keys, lines) => keys.reduceRight((inner, key) => [`${key}:`, ...indented(inner)], lines);
const KINDS = [
  ['apps/v1', 'Deployment', ['spec', 'template', 'spec']],
  ['apps/v1', '"DaemonSet"', ['spec', 'template', 'spec']],
  ['batch/v1', 'CronJob', ['spec', 'jobTemplate', 'spec', 'template', 'spec']],
];
const items = (arbitrary) =>
  some(
    arbitrary.map((lines) => indented(lines, '- ')),
    1,
  );
const workload = build(
  [pick(...KINDS), pick('containers', 'initContainers'), items(container)],
  ([api, kind, path], key, list) => [`kind: ${kind}`, ...nest(path, [`${key}:`, ...list]), `apiVersion: ${api}`],
);
const manifest = some(
  fc
    .oneof(
      workload,
      items(workload).map((list) => ['apiVersion: v1', 'kind: List', 'items:', ...list]),
      pick([], ['kind: ConfigMap', 'data: {kind: Deployment, image: missing}']),
    )
    .map((lines) => ['---', ...lines]),
  1,
);

const kustomization = items(
  build([pick('"4.10"', "'4.10' # note"), noise], (tag, after) => [
    'name: placeholder',
    'newName: reg.example.test:5000/fern/app',
    `newTag: ${tag}«|↵  digest: ${IMAGES[2][1]}»`,
    ...after,
  ]),
).map((list) => ['images:', ...list]);

const REFS = [
  ['v4', 'v4.1.0', 'v4.1.0'],
  ['main', '@main', 'main'],
];
const step = fc.oneof(
  build([pick('', '/save'), pick(...REFS), quote, comment, noise], (folder, [ref, content, label], q, note, after) => [
    `uses: ${q}fernlab/kit${folder}@«${ref}|${commitOf('github.com/fernlab/kit', content)}»${q}«| # ${label}»${note}`,
    ...after,
  ]),
  build([image, quote], (text, q) => [`uses: ${q}docker://${text}${q}`]),
  pick(['uses: ./local'], ['run: echo uses a/b@c']),
);
const workflow = build([container, items(step)], (lines, steps) =>
  nest(['jobs', 'test'], [...nest(['container'], lines), 'steps:', ...steps]),
);

/** Joins lines into a file with random line endings. Gives its text before and after `pin`, and its reference count. */
function saved(path, lines) {
  const endings = fc.oneof(pick(['\n'], ['\r\n']), fc.array(pick('\n', '\r\n'), { minLength: 2, maxLength: 5 }));
  return build([lines, endings, pick('', '\ufeff'), fc.boolean()], (all, ends, mark, isClosed) => {
    const endOf = (index) => ends[index % ends.length];
    const text = all
      .map((line, index) =>
        isClosed || index < all.length - 1
          ? line.replace('↵', endOf(index)) + endOf(index)
          : line.replace('↵', endOf(index - 1)),
      )
      .join('');
    const side = (group) => mark + text.replace(/«([^|]*)\|([^»]*)»/g, group);
    return { path, before: side('$1'), after: side('$2'), count: all.filter((line) => line.includes('«')).length };
  });
}

export const FILES = {
  Dockerfile: saved('a b/Dockerfile', dockerfile),
  compose: saved('compose.yaml', compose),
  workloads: saved('deploy/all.yaml', manifest),
  kustomization: saved('kustomization.yaml', kustomization),
  workflow: saved('.github/workflows/ci.yml', workflow),
};
