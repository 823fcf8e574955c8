// Which requirements are installed together, and so must agree.
import { normalizePypiName } from '../../model/coordinates';
import { asArray, dig, groupBy, once, remember, unique } from '../../util/collections';
import { overlap } from '../../versioning/pep440';
import { type Layout, ownCondition } from './layout';
import { beside, type Manifest, rangeOf, type Requirement } from './manifest';
import { both, isPossible } from './markers';

/** What one `pip install -r`, or one project's or workspace's lock, takes in. */
export interface Installation {
  /** The requirements files that it reads, or the root project. */
  readonly files: readonly Manifest[];
  readonly requirements: readonly Requirement[];
  /** By package. */
  readonly constraints: ReadonlyMap<string, readonly Requirement[]>;
  /** Pairs of extras and groups that exclude each other. */
  readonly apart: ReadonlySet<string>;
}

const pairOf = (a: Requirement, b: Requirement): string => `${a.group} ${b.group}`;

const mayCoincide = (a: Requirement, b: Requirement): boolean =>
  (a.marker + b.marker === '' && !a.python && !b.python) || isPossible(both(ownCondition(a), ownCondition(b)));

/** uv is told of conflicts. With pip, two extras that ask for different versions are simply never installed together. */
function conflictingGroups(root: Manifest, requirements: readonly Requirement[]): Set<string> {
  const declared = asArray(dig(root.project?.data, 'tool', 'uv', 'conflicts')).flatMap((set) => {
    const groups = asArray(set).map((item) => {
      const kind = dig(item, 'extra') === undefined ? 'group' : 'extra';
      return `${kind}:${normalizePypiName(String(dig(item, kind)))}`;
    });
    return groups.flatMap((a) => groups.filter((b) => b !== a).map((b) => `${a} ${b}`));
  });
  const optional = requirements.filter(({ group }) => group !== '');
  const implied = [...groupBy(optional, ({ name, path }) => `${name} ${path}`).values()].flatMap((namesakes) =>
    namesakes.flatMap((a) =>
      namesakes
        .filter((b) => a.group !== b.group && !overlap(rangeOf(a), rangeOf(b)) && mayCoincide(a, b))
        .map((b) => pairOf(a, b)),
    ),
  );
  return new Set([...declared, ...implied]);
}

export class Installations {
  /** Any file may include another, so this looks at the whole workspace. Only `pin` asks. */
  private readonly byRequirement = once(() => {
    const manifests = unique([...this.layout.view.own.values(), ...this.layout.view.withReferrers().values()]);
    const index = new Map<Requirement, Installation[]>();
    for (const [root, members] of groupBy(manifests, (manifest) => this.layout.rootOf(manifest))) {
      const installation = this.assemble(root, members);
      for (const requirement of installation.requirements) remember(index, requirement, () => []).push(installation);
    }
    return index;
  });
  private readonly circles = new Map<Installation, readonly Requirement[]>();
  private readonly byName = new Map<readonly Requirement[], Map<string, Requirement[]>>();

  constructor(private readonly layout: Layout) {}

  of(requirement: Requirement): readonly Installation[] {
    return this.byRequirement().get(requirement) ?? [];
  }

  together(a: Requirement, b: Requirement): boolean {
    const shared = this.of(a).some(
      (installation) => this.of(b).includes(installation) && !installation.apart.has(pairOf(a, b)),
    );
    return shared && mayCoincide(a, b) && ![a, b].some((each) => this.layout.isNeverInstalled(each));
  }

  /** The lines of constraints files that bound a requirement. */
  constraintsOn(requirement: Requirement): Requirement[] {
    const all = this.of(requirement).flatMap(({ constraints }) => constraints.get(requirement.name) ?? []);
    return unique(all).filter((constraint) => constraint !== requirement && mayCoincide(constraint, requirement));
  }

  /** All requirements that any chain of installations ties to this one. They share one array. */
  circleOf(requirement: Requirement): readonly Requirement[] {
    const reached = new Set(this.of(requirement));
    const [first] = reached;
    if (!first) return [requirement];
    if (!this.circles.has(first)) {
      for (const { requirements } of reached)
        for (const other of requirements.flatMap((each) => this.of(each))) reached.add(other);
      const circle = unique([...reached].flatMap(({ requirements }) => requirements));
      for (const installation of reached) this.circles.set(installation, circle);
    }
    return this.circles.get(first) ?? [];
  }

  /** The requirements of its circle that name the same package, itself included. */
  namesakesOf(requirement: Requirement): readonly Requirement[] {
    const circle = this.circleOf(requirement);
    return remember(this.byName, circle, () => groupBy(circle, ({ name }) => name)).get(requirement.name) ?? [];
  }

  private assemble(root: Manifest, members: readonly Manifest[]): Installation {
    const { layout } = this;
    const files = [...layout.closure(root)];
    const requirements = new Set([...files, ...members].flatMap((manifest) => layout.requirementsOf(manifest)));
    // A local project brings its own requirements along.
    for (const { origin, path, extras } of requirements) {
      const project =
        origin.kind === 'local' && origin.path !== undefined && layout.projectIn(beside(path, origin.path));
      const groups = ['', ...extras.map((extra) => `extra:${extra}`)];
      for (const each of project ? layout.requirementsOf(project) : [])
        if (groups.includes(each.group)) requirements.add(each);
    }
    const bounding = new Set<Manifest>();
    const follow = ({ includes }: Manifest, all: boolean): void => {
      for (const include of includes) {
        const next = (all || include.constrains) && layout.included(include);
        if (next) bounding.add(next);
      }
    };
    for (const file of files) follow(file, false);
    for (const file of bounding) follow(file, true);
    const constraints = [...root.constraints, ...[...bounding].flatMap((file) => layout.requirementsOf(file))];
    return {
      files: unique([...files, ...bounding]),
      requirements: [...requirements],
      constraints: groupBy(constraints, ({ name }) => name),
      apart: conflictingGroups(root, [...requirements]),
    };
  }
}
