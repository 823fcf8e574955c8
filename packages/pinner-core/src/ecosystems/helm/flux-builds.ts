// Which files kustomize builds together. Flux objects of one name are told apart by that.
import { unlessBroken } from '../../model/error';
import type { Files } from '../../model/files';
import { LIMITS } from '../../model/limits';
import type { SourceFile } from '../../model/text';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { remember, uniqueBy } from '../../util/collections';
import { folderOf } from '../../util/paths';
import { findField, isInline, KUSTOMIZATIONS, listField, resolveLocalPath } from '../shared/kustomization';

/** A file in a build. */
export interface Member {
  readonly path: string;
  /** The namespace that a kustomization gives to the file's objects. */
  readonly namespace?: string;
  readonly isPatch: boolean;
}

/** A patch that is not found by its own kind and name: one that is inline, or has a `target`. */
export interface TargetedPatch {
  /** The kustomization that lists it. */
  readonly path: string;
  readonly kind?: string;
  readonly name?: string;
  readonly text: string;
}

/** What a top-level kustomization builds, in kustomize's order. */
export interface Build {
  readonly members: readonly Member[];
  readonly patches: readonly TargetedPatch[];
}

const EMPTY: Build = { members: [], patches: [] };

const parseRoot = (file: SourceFile): YamlNode | undefined => unlessBroken(() => parseYaml(file)[0]);

/** Reads every kustomization of the workspace, so make one only when names do not settle a question. */
export class FluxBuilds {
  private readonly byFolder = new Map<string, { readonly path: string; readonly root: YamlNode }>();
  private readonly built = new Map<string, Build>();
  private readonly included = new Set<string>();
  private readonly byMember = new Map<string, Set<Build>>();

  constructor(private readonly files: Files) {
    for (const path of files.glob(KUSTOMIZATIONS.map((name) => `**/${name}`))) {
      const root = unlessBroken(() => files.parse(path, parseRoot));
      if (root) this.byFolder.set(folderOf(path), { path, root });
    }
    const all = [...this.byFolder.keys()].map((folder) => [folder, this.build(folder, 0)] as const);
    for (const [, build] of all.filter(([folder]) => !this.included.has(folder))) {
      for (const { path } of build.members) remember(this.byMember, path, () => new Set()).add(build);
    }
  }

  /** The builds that have a file. */
  list(path: string): Build[] {
    return [...(this.byMember.get(path) ?? [])];
  }

  private build(folder: string, depth: number): Build {
    const kustomization = this.byFolder.get(folder);
    if (!kustomization || depth > LIMITS.nesting) return EMPTY;
    return remember(this.built, folder, () => {
      // Ends a cycle of bases.
      this.built.set(folder, EMPTY);
      const { path, root } = kustomization;
      const parts = [
        ...listField(root, 'resources', 'bases', 'components').map((item) => this.readResource(folder, item, depth)),
        ...listField(root, 'patchesStrategicMerge', 'patches', 'patchesJson6902').map((item) =>
          this.readPatch(path, item),
        ),
      ];
      const namespace = findField(root, 'namespace')?.value.scalar?.value || undefined;
      const members = parts
        .flatMap((part) => part.members)
        .map((member) => ({ ...member, namespace: namespace ?? member.namespace }));
      return {
        members: uniqueBy(members, (member) => `${member.namespace} ${member.path}`),
        patches: [...new Set(parts.flatMap(({ patches }) => patches))],
      };
    });
  }

  private readResource(folder: string, { scalar }: YamlNode, depth: number): Build {
    const path = resolveLocalPath(folder, scalar);
    if (path === undefined) return EMPTY;
    if (!this.byFolder.has(path)) return { ...EMPTY, members: [{ path, isPatch: false }] };
    this.included.add(path);
    return this.build(path, depth + 1);
  }

  private readPatch(kustomization: string, item: YamlNode): Build {
    const scalar = item.scalar ?? item.get('patch')?.scalar ?? item.get('path')?.scalar;
    const target = { path: kustomization, kind: item.text('target', 'kind'), name: item.text('target', 'name') };
    if (scalar && isInline(scalar)) return { ...EMPTY, patches: [{ ...target, text: scalar.value }] };
    const path = resolveLocalPath(folderOf(kustomization), scalar);
    if (path === undefined) return EMPTY;
    const mayBeForFlux = item.get('target') && /^$|Helm|OCI|\*/.test(target.kind ?? '');
    const text = mayBeForFlux ? unlessBroken(() => this.files.read(path))?.text : undefined;
    return { members: [{ path, isPatch: true }], patches: text === undefined ? [] : [{ ...target, text }] };
  }
}
