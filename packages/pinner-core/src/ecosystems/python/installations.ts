// Which requirements are installed together, and so must agree.
import { normalizePypiName } from '../../model/coordinates';
import { asArray, dig, groupBy, once, remember, unique } from '../../util/collections';
import { constraintsOverlap } from '../../versioning/pep440';
import { type Layout, parseOwnCondition } from './layout';
import { type Manifest, rangeOf, type Requirement, resolveFrom } from './manifest';
import { intersect, isPossible } from './markers';

/** Everything that one `pip install -r`, or the lock of one project or workspace, installs. */
export interface Installation {
  /** The requirements files that it reads, or the root project. */
  readonly files: readonly Manifest[];
  readonly requirements: readonly Requirement[];
  /** By package. */
  readonly constraints: ReadonlyMap<string, readonly Requirement[]>;
  /** Pairs of extras and groups that exclude each other. */
  readonly conflictingGroups: ReadonlySet<string>;
  /** The group of each dynamic dependency, which its own file does not show. */
  readonly dynamicGroups: DynamicGroups;
}

type DynamicGroups = ReadonlyMap<Requirement, string>;

const groupPairKey = (groups: DynamicGroups, a: Requirement, b: Requirement): string =>
  `${groups.get(a) ?? a.group} ${groups.get(b) ?? b.group}`;

const mayBothApply = (a: Requirement, b: Requirement): boolean =>
  (a.marker + b.marker === '' && !a.python && !b.python) ||
  isPossible(intersect(parseOwnCondition(a), parseOwnCondition(b)));

/**
 * A uv project declares its conflicts. A pip project does not, so two extras or groups that need disjoint versions of a
 * package are also assumed never to be installed together.
 */
function findConflictingGroups(
  root: Manifest,
  requirements: readonly Requirement[],
  dynamic: DynamicGroups,
): Set<string> {
  const declared = asArray(dig(root.project?.data, 'tool', 'uv', 'conflicts')).flatMap((set) => {
    const groups = asArray(set).map((item) => {
      const kind = dig(item, 'extra') === undefined ? 'group' : 'extra';
      return `${kind}:${normalizePypiName(String(dig(item, kind)))}`;
    });
    return groups.flatMap((a) => groups.filter((b) => b !== a).map((b) => `${a} ${b}`));
  });
  const groupOf = (requirement: Requirement): string => dynamic.get(requirement) ?? requirement.group;
  const optional = requirements.filter((each) => groupOf(each) !== '');
  const byName = groupBy(optional, (each) => `${each.name} ${dynamic.has(each) ? root.path : each.path}`);
  const implied = [...byName.values()].flatMap((sameName) =>
    sameName.flatMap((a) =>
      sameName
        .filter((b) => groupOf(a) !== groupOf(b) && !constraintsOverlap(rangeOf(a), rangeOf(b)) && mayBothApply(a, b))
        .map((b) => groupPairKey(dynamic, a, b)),
    ),
  );
  return new Set([...declared, ...implied]);
}

export class Installations {
  /** Any file may include another, so this reads the whole workspace. Only `pin` needs it. */
  private readonly byRequirement = once(() => {
    const manifests = unique([...this.layout.view.own.values(), ...this.layout.view.withReferrers().values()]);
    const index = new Map<Requirement, Installation[]>();
    for (const [root, members] of groupBy(manifests, (manifest) => this.layout.findRoot(manifest))) {
      const installation = this.buildInstallation(root, members);
      for (const requirement of installation.requirements) remember(index, requirement, () => []).push(installation);
    }
    return index;
  });
  private readonly components = new Map<Installation, readonly Requirement[]>();
  private readonly byName = new Map<readonly Requirement[], Map<string, Requirement[]>>();

  constructor(private readonly layout: Layout) {}

  containing(requirement: Requirement): readonly Installation[] {
    return this.byRequirement().get(requirement) ?? [];
  }

  areInstalledTogether(a: Requirement, b: Requirement): boolean {
    const [fewer, other] = this.containing(a).length <= this.containing(b).length ? [a, b] : [b, a];
    const shared = this.containing(fewer).some(
      (installation) =>
        this.listSameNameIn(installation, other).includes(other) &&
        !installation.conflictingGroups.has(groupPairKey(installation.dynamicGroups, a, b)),
    );
    return shared && mayBothApply(a, b) && ![a, b].some((each) => this.layout.isNeverInstalled(each));
  }

  /** The lines of constraints files that bound a requirement. */
  listConstraintsOn(requirement: Requirement): Requirement[] {
    const all = this.containing(requirement).flatMap(({ constraints }) => constraints.get(requirement.name) ?? []);
    return unique(all).filter((constraint) => constraint !== requirement && mayBothApply(constraint, requirement));
  }

  /**
   * The requirement's connected component: all requirements that a chain of shared installations links to it. Every
   * requirement of a component gets the same array.
   */
  findComponent(requirement: Requirement): readonly Requirement[] {
    const [first] = this.containing(requirement);
    if (!first) return [requirement];
    if (!this.components.has(first)) {
      const [reached, seen] = [new Set(this.containing(requirement)), new Set<Requirement>()];
      for (const { requirements } of reached) {
        for (const each of requirements.filter((other) => !seen.has(other))) {
          seen.add(each);
          for (const installation of this.containing(each)) reached.add(installation);
        }
      }
      const component = [...seen];
      for (const installation of reached) this.components.set(installation, component);
    }
    return this.components.get(first) ?? [];
  }

  /** The requirements for the same package that are installed together with this one, which may be among them. */
  listInstalledWith(requirement: Requirement): Requirement[] {
    const sameName = this.containing(requirement).flatMap((each) => this.listSameNameIn(each, requirement));
    return unique(sameName).filter((other) => this.areInstalledTogether(requirement, other));
  }

  private listSameNameIn({ requirements }: Installation, { name }: Requirement): Requirement[] {
    return remember(this.byName, requirements, () => groupBy(requirements, (each) => each.name)).get(name) ?? [];
  }

  private buildInstallation(root: Manifest, members: readonly Manifest[]): Installation {
    const { layout } = this;
    const files = unique([root, ...members].flatMap((manifest) => [...layout.withIncludes(manifest)]));
    // A file that is read for an extra and for the project itself is always installed, so that group comes last.
    const dynamicGroups = new Map(
      members.flatMap((member) => layout.listDynamicRequirements(member)).sort(([, a], [, b]) => b.length - a.length),
    );
    const requirements = new Set(files.flatMap((manifest) => layout.listRequirements(manifest)));
    // A local project brings its own requirements along.
    for (const { origin, path, extras } of requirements) {
      const project =
        origin.kind === 'local' && origin.path !== undefined && layout.readProject(resolveFrom(path, origin.path));
      const groups = ['', ...extras.map((extra) => `extra:${extra}`)];
      if (!project) continue;
      for (const each of layout.listRequirements(project)) if (groups.includes(each.group)) requirements.add(each);
      for (const [each, group] of layout.listDynamicRequirements(project))
        if (groups.includes(group)) requirements.add(each);
    }
    const constraintFiles = new Set<Manifest>();
    const follow = ({ includes }: Manifest, all: boolean): void => {
      for (const include of includes) {
        const next = (all || include.isConstraintsFile) && layout.readInclude(include);
        if (next) constraintFiles.add(next);
      }
    };
    for (const file of files) follow(file, false);
    // pip-compile writes requirements.txt from requirements.in, and people install it beside the project.
    for (const { path } of dynamicGroups.keys()) {
      const compiled = path.endsWith('.in') && layout.view.facts(path.replace(/\.in$/, '.txt'));
      if (compiled) constraintFiles.add(compiled);
    }
    for (const file of constraintFiles) follow(file, true);
    const constraints = [...root.constraints, ...[...constraintFiles].flatMap((file) => layout.listRequirements(file))];
    return {
      files: unique([...files, ...constraintFiles]),
      requirements: [...requirements],
      constraints: groupBy(constraints, ({ name }) => name),
      conflictingGroups: findConflictingGroups(root, [...requirements], dynamicGroups),
      dynamicGroups,
    };
  }
}
