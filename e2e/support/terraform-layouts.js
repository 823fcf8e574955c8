// Generates a root module under root/ and the local modules that it calls. Each layout passes `init` and `fmt -check`.
import fc from 'fast-check';

/** A resource can imply only a provider of the `hashicorp` namespace. The last one shares its type with the first. */
export const PROVIDERS = [
  { name: 'random', source: 'hashicorp/random' },
  { name: 'null', source: 'hashicorp/null' },
  { name: 'moss', source: 'fernlab/moss' },
  { name: 'other', source: 'fernlab/random' },
];

const IMPLIED = PROVIDERS.slice(0, 2).map(({ name }) => name);

/** Version 1.0.0 satisfies all of them. */
const constraints = fc.constantFrom(undefined, '>= 1.0', '~> 1.0', '< 2', '!= 2.0.0', '<= 1.0.0');

const entries = fc
  .tuple(fc.subarray(PROVIDERS), fc.array(constraints, { minLength: 4, maxLength: 4 }))
  .map(([providers, chosen]) => providers.map((provider, index) => ({ ...provider, constraint: chosen[index] })));

const formatEntry = ({ name, source, constraint }) =>
  constraint === undefined
    ? `    ${name} = { source = "${source}" }\n`
    : `    ${name} = {\n      source  = "${source}"\n      version = "${constraint}"\n    }\n`;

export const requiring = (list) => `terraform {\n  required_providers {\n${list.map(formatEntry).join('')}  }\n}\n`;

const requiringInJson = (list) => {
  const members = list.map(({ name, source, constraint }) => [name, { source, version: constraint }]);
  return `${JSON.stringify({ terraform: { required_providers: Object.fromEntries(members) } }, null, 2)}\n`;
};

const calling = (name, source) => `module "${name}" {\n  source = "${source}"\n}\n`;

const using = (names, label) => names.map((name) => `resource "${name}_thing" "${label}" {}\n`);

/** The root's `terraform` blocks, as files. */
const settings = fc
  .tuple(entries, fc.nat(9))
  .map(
    ([list, kind]) =>
      [
        { 'versions.tf': requiring(list) },
        { 'providers.tf.json': requiringInJson(list) },
        { 'setup.tf': requiring([]), 'setup.tofu': requiring(list) },
        { 'local_override.tf': requiring(list) },
        { 'backend.tf': 'terraform {\n  backend "local" {}\n}\n' },
        { 'settings.tf': 'terraform { required_version = ">= 1.0" }\n' },
        { 'versions.tf': 'variable "region" {\n  default = "north"\n}\n' },
      ][kind] ?? {},
  );

const modules = fc.array(fc.record({ list: entries, uses: fc.subarray(IMPLIED), isNested: fc.boolean() }), {
  maxLength: 2,
});

function toModuleFiles(called) {
  return called.flatMap(({ list, uses, isNested }, index) => {
    const text = [requiring(list), ...using(uses, 'inner')].join('\n');
    const folder = `library/m${index}`;
    if (!isNested) return [[`${folder}/main.tf`, text]];
    return [
      [`${folder}/main.tf`, calling('inner', './inner')],
      [`${folder}/inner/main.tf`, text],
    ];
  });
}

export const layouts = fc
  .record({
    extension: fc.constantFrom('tf', 'tofu'),
    uses: fc.array(fc.subarray(IMPLIED, { minLength: 1 }), { minLength: 1, maxLength: 3 }),
    settings,
    modules,
    newline: fc.constantFrom('\n', '\n', '\r\n'),
    hasLock: fc.boolean(),
  })
  .map(({ extension, uses, settings: settingsFiles, modules: called, newline, hasLock }) => {
    const root = [
      ...Object.entries(settingsFiles),
      ...uses.map((names, index) => [`part${index}.${extension}`, using(names, `r${index}`).join('\n')]),
      ...called.map((_, index) => [`call${index}.tf`, calling(`m${index}`, `../library/m${index}`)]),
    ].map(([name, text]) => [`root/${name}`, text.replaceAll('\n', newline)]);
    return { hasLock, files: Object.fromEntries([...root, ...toModuleFiles(called)]) };
  });
