// What a hook installs besides its repository. pinner lists these, and does not edit them.
import type { SkippedReference } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode, YamlScalar } from '../../syntax/yaml';
import { isCommit } from '../../targets/git-address';
import { toUneditedImage } from '../shared/unedited-image';
import { toGitSource } from '../shared/yaml-repository';

/** The options of `docker run` that take no value. Any other takes the next word, unless it has an `=`. */
const SWITCH = /^(-[ditqP]+|--(rm|init|tty|interactive|privileged|read-only|detach|quiet|publish-all|no-healthcheck))$/;
/** pip's `==1.2.3`, npm's and Go's `@1.2.3`, and Cargo's and RubyGems' `:1.2.3`. */
const EXACT_VERSION = /===?\s*\d[\w.+!-]*\s*(;|$)|.[@:]v?\d+\.\d+\.\d+[\w.+-]*$/;
const GIT_URL = /(?:git\+|(?=git:\/\/))(\w+:\/\/[^/\s]+\/[^@#\s]+)(?:[@#]([^#&\s;]+))?/;
/** The options of pip and npm that take the next item as their value. */
const OPTION_WITH_VALUE = /^(-[if]|--((extra-)?index-url|find-links|trusted-host|registry|no-binary|only-binary))$/;

/** A `docker_image` hook's entry follows `docker run`, so the image is the first word that is not an option. */
function findImageWord(entry: string): string | undefined {
  const words = entry.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith('-')) return word.replace(/["']/g, '');
    if (/^(-\w|--[\w-]+)$/.test(word) && !SWITCH.test(word)) words.shift();
  }
  return undefined;
}

function listImage({ path }: SourceFile, hook: YamlNode): SkippedReference[] {
  const entry = hook.entry('entry');
  const scalar = entry?.value.scalar;
  const image = scalar && findImageWord(scalar.value);
  if (!entry || !scalar || image === undefined) return [];
  // A hook that overrides `entry` inherits its language, which only the hook's repository states.
  const isInherited = !hook.entry('language') && /docker/.test(hook.text('id') ?? '') && /[:/]/.test(image);
  if (hook.text('language') !== 'docker_image' && !isInherited) return [];
  const site = { path, span: scalar, ignoreCommentOffsets: [entry.key.start] };
  return [toUneditedImage(image, site, "the image is part of a hook's command", 'give it a digest')];
}

function toDependency({ path }: SourceFile, scalar: YamlScalar): SkippedReference {
  const written = scalar.value.trim();
  const [, url, ref] = GIT_URL.exec(written) ?? [];
  const source = url === undefined ? undefined : toGitSource(url);
  const packageName = /^(?:cli:)?(@?[\w./-]+)(?![\w./+-]|:\/\/)/.exec(written)?.[1];
  const site = { name: packageName ?? source?.names[0] ?? written, path, span: scalar, written, source };
  const isExact =
    url === undefined ? EXACT_VERSION.test(written) || isCommit(written.split('@').at(-1)) : isCommit(ref);
  return isExact
    ? { ...site, state: 'allowed', reason: 'it is an additional dependency of a hook, and is exact' }
    : { ...site, state: 'unpinnable', reason: 'it is an additional dependency of a hook; write an exact version' };
}

function listDependencies(file: SourceFile, hook: YamlNode): SkippedReference[] {
  const scalars = hook.get('additional_dependencies')?.items.flatMap(({ scalar }) => scalar ?? []) ?? [];
  // Leave out the installer's options, and folders.
  return scalars
    .filter(({ value }, index) => /^[^-./]/.test(value) && !OPTION_WITH_VALUE.test(scalars[index - 1]?.value ?? ''))
    .map((scalar) => toDependency(file, scalar));
}

export const listHookReferences = (file: SourceFile, hook: YamlNode): SkippedReference[] => [
  ...listImage(file, hook),
  ...listDependencies(file, hook),
];
