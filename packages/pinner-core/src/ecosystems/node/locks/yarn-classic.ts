// The yarn.lock of yarn 1. It has no entry for the project's own packages.
import type { SourceFile } from '../../../model/text';
import { Outline, unquote } from '../../../syntax/yaml/lockfile-outline';
import { listEffectiveRequests, OPTIONAL_FIRST, toMismatch } from './contradictions';
import type {
  Contradiction,
  Importer,
  Installed,
  InstallState,
  NativeLock,
  RenewalCommand,
  Request,
  SpecifierChange,
} from './lock';
import { type HeaderStyle, listEntryDependencies, YarnEntries } from './yarn-entries';

const quote = (text: string): string =>
  /^(true|false|[^a-zA-Z])|[:\s\\",[\]]/.test(text) ? JSON.stringify(text) : text;

const HEADERS: HeaderStyle = {
  split: (key) => key.split(', ').map((descriptor) => unquote(descriptor) ?? descriptor),
  format: (descriptors) => `${descriptors.map(quote).join(', ')}:`,
  sortKey: ([first = '']) => first,
};

export class YarnClassicLock implements NativeLock {
  readonly manager = 'yarn';
  readonly path: string;
  readonly format = 'yarn classic';
  // Yarn 1 cannot write a lock without installing. Unlike the flag, `YARN_IGNORE_SCRIPTS` also applies to the nested
  // installs that yarn runs for git dependencies.
  readonly renewal: RenewalCommand = {
    args: () => ['install', '--ignore-scripts', '--ignore-engines', '--non-interactive', '--no-progress'],
    env: { YARN_IGNORE_SCRIPTS: 'true', YARN_DISABLE_SELF_UPDATE_CHECK: 'true' },
    settings: ['.yarnrc', '.yarn/releases/*js'],
  };
  private readonly entries: YarnEntries;

  constructor(file: SourceFile) {
    this.path = file.path;
    this.entries = new YarnEntries(file, Outline.parse(file, ' '), HEADERS);
  }

  findInstalled({ name, spec }: Request): Installed | undefined {
    const entry = this.entries.get(`${name}@${spec}`);
    return entry && { version: entry.text('version'), resolved: entry.text('resolved') };
  }

  /** `--frozen-lockfile` looks only for the root's own dependencies. An empty lock merely marks a project's root. */
  findContradictions(importer: Importer): Contradiction[] {
    if (importer.folder !== '.' || this.entries.all.length === 0) return [];
    return listEffectiveRequests(importer, OPTIONAL_FIRST)
      .filter(({ name, specifier }) => specifier.kind !== 'local' && !importer.members.has(name))
      .filter(({ name }) => !importer.requests.get(name)?.some((request) => this.findInstalled(request)))
      .map((request) => toMismatch(request));
  }

  rewriteSpecifiers(changes: readonly SpecifierChange[], install: InstallState): string {
    const declared = [...install.packages().flatMap((each) => each.declarations()), ...install.overrides];
    const used = new Set([
      ...declared.map(({ name, spec }) => `${name}@${spec}`),
      ...this.entries.all.flatMap(listEntryDependencies).map(({ key, value }) => `${key.value}@${value?.value}`),
    ]);
    return this.entries.rewrite(
      changes.map(({ name, spec, to }) => {
        const from = `${name}@${spec}`;
        return { from, to: `${name}@${to}`, stillUsed: used.has(from) };
      }),
    );
  }
}
