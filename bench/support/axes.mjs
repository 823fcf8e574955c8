// The ways in which an input can grow. Each axis gives the files for a size, and the command that is measured on them.
import { EVERY_ECOSYSTEM, monorepo } from './monorepo.mjs';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const DRY_RUN = ['pin', '--offline', '--dry-run'];

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const lines = (count, make) => times(count, make).join('');

const workload = (name, image) =>
  `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: ${name}\nspec:\n  template:\n    spec:\n` +
  `      containers:\n        - name: app\n          image: ${image}\n`;

const kustomization = (change) => (size) => ({
  ...EVERY_ECOSYSTEM,
  'prod/kustomization.yaml':
    `resources:\n${lines(size, (n) => `  - ../bases/b${n}\n`)}` +
    `images:\n${lines(size, (n) => `  - name: fern/app${n}\n${change(n)}`)}`,
  ...Object.fromEntries(
    times(size, (n) => [
      [`bases/b${n}/kustomization.yaml`, 'resources:\n  - app.yaml\n'],
      [`bases/b${n}/app.yaml`, workload(`app${n}`, `fern/app${n}:1`)],
    ]).flat(),
  ),
});

export const AXES = [
  ...['audit', 'check'].map((command) => ({
    name: 'projects',
    size: 100,
    files: (size) => ({ ...monorepo(size), ...EVERY_ECOSYSTEM }),
    args: [command],
    codes: [1],
  })),
  {
    name: 'requirements in one file',
    size: 1000,
    files: (size) => ({ 'requirements.txt': lines(size, (n) => `p${n}>=1.0\n`) }),
    args: DRY_RUN,
    env: { PINNER_PYTHON_RESOLVE_MAP: '>=1.0=1.2' },
  },
  {
    name: 'modules in one Terraform file',
    size: 500,
    files: (size) => ({
      'main.tf': lines(size, (n) => `module "m${n}" {\n  source  = "fern/m${n}/aws"\n  version = "~> 1.0"\n}\n`),
    }),
    args: DRY_RUN,
    env: { PINNER_TERRAFORM_RESOLVE_MAP: '~> 1.0=1.2.0' },
  },
  {
    name: 'services in one compose file',
    size: 500,
    files: (size) => ({ 'compose.yaml': `services:\n${lines(size, (n) => `  s${n}:\n    image: fern/app:1\n`)}` }),
    args: DRY_RUN,
    env: { PINNER_DOCKER_RESOLVE_MAP: `fern/app:1=fern/app:1@${DIGEST}` },
  },
  {
    name: 'requirements files that share one `-r`',
    size: 200,
    files: (size) => ({
      'requirements/base.txt': 'moss>=1.0\n',
      ...Object.fromEntries(times(size, (n) => [`requirements/r${n}.txt`, `-r base.txt\np${n}>=1.0\nmoss>=1.0\n`])),
    }),
    args: DRY_RUN,
    env: { PINNER_PYTHON_RESOLVE_MAP: '>=1.0=1.2' },
  },
  {
    name: 'bases and `images` that rename, in one kustomization',
    size: 200,
    files: kustomization((n) => `    newName: mirror.example.test/app${n}\n`),
    args: ['check'],
    codes: [1],
  },
  {
    name: 'bases and `images` that set a tag, in one kustomization',
    size: 200,
    files: kustomization(() => '    newName: fern/app\n    newTag: "2"\n'),
    args: DRY_RUN,
    env: { PINNER_K8S_RESOLVE_MAP: `fern/app:2=fern/app:2@${DIGEST}` },
  },
];
