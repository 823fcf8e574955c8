// The clients against the public registries. jest runs this file only under PINNER_NETWORK=1.
import { scratch } from '../testing/jest.mjs';

const DIGEST = /@sha256:[0-9a-f]{64}$/;
const chart = (name, version, repository) =>
  `apiVersion: v2\nname: a\nversion: 0.1.0\ndependencies:\n  - {name: ${name}, version: "${version}", repository: "${repository}"}\n`;
const provider = 'terraform {\n  required_providers {\n    random = "~> 3.5.0"\n  }\n}\n';

test.each([
  [
    'a Terraform module',
    'main.tf',
    'module "a" {\n  source  = "terraform-aws-modules/vpc/aws"\n  version = "~> 4.0"\n}\n',
    /^4\.\d+\.\d+$/,
  ],
  ['a Terraform provider', 'main.tf', provider, /^3\.5\.\d+$/],
  ['an OpenTofu provider', 'main.tofu', provider, /^3\.5\.\d+$/],
  ['an image on Docker Hub', 'Dockerfile', 'FROM alpine:3.20\n', DIGEST],
  ['an image on ghcr.io', 'Dockerfile', 'FROM ghcr.io/astral-sh/uv:0.5\n', DIGEST],
  [
    'a chart in an index',
    'Chart.yaml',
    chart('podinfo', '~6.5.0', 'https://stefanprodan.github.io/podinfo'),
    /^6\.5\.\d+$/,
  ],
  ['an OCI chart', 'Chart.yaml', chart('podinfo', '~6.5.0', 'oci://ghcr.io/stefanprodan/charts'), /^6\.5\.\d+$/],
  [
    'an action',
    'action.yml',
    'runs:\n  using: composite\n  steps:\n    - uses: actions/checkout@v4\n',
    /^[0-9a-f]{40}$/,
  ],
  ['an npm package', 'package.json', '{"dependencies": {"semver": "^6.0.0"}}', /^6\.\d+\.\d+$/],
  ['a Python package', 'requirements.txt', 'six~=1.15\n', /^1\.\d+\.\d+$/],
])('pins %s', async (_, name, text, pinned) => {
  const repo = scratch({ [name]: text, 'pinner.toml': '[ecosystems]\nhelm = true\n' }, process.env);
  const { stdout, stderr } = await repo.pinner('pin', '--format', 'json');
  expect(stderr).not.toContain('error');
  expect(JSON.parse(stdout).references).toMatchObject([{ status: 'pinned', pinned: expect.stringMatching(pinned) }]);
});
