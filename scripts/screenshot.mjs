// Draws docs/images/audit.png: the page of `audit --format html` for a made-up repository in the middle of a rollout.
import { join } from 'node:path';
import { launchChromium } from '../testing/chromium.mjs';
import { digestOf } from '../testing/upstream.mjs';
import { CHECKOUT, Scratch } from '../testing/workspace.mjs';

/** The versions of the modules net and dns, of the provider, and of the image. */
const PROJECTS = {
  'envs/dev': ['5.10.0', '1.4.0', '6.2.0', '22.12'],
  'envs/staging': ['5.10.0', '1.4.0', '6.2.0', '22.11'],
  'envs/prod-eu': ['5.9.0', '1.4.0', '5.100.0', '22.11'],
  'envs/prod-us': ['5.9.0', '1.4.0', '5.100.0', '22.11'],
  'envs/sandbox': ['~> 5.1', '1.3.2', '>= 5.0'],
};

const call = (name, version) => `module "${name}" {\n  source  = "fernlab/${name}/aws"\n  version = "${version}"\n}\n`;

const repo = new Scratch();
const browser = await launchChromium(join(CHECKOUT, '.tools/chromium/usr'), repo.home);
try {
  for (const [folder, [net, dns, aws, node]] of Object.entries(PROJECTS)) {
    const providers = `terraform {\n  required_providers {\n    aws = "${aws}"\n  }\n}\n`;
    repo.write({
      [`${folder}/project.json`]: '{}',
      [`${folder}/main.tf`]: call('net', net) + call('dns', dns) + providers,
    });
    if (node) repo.write({ [`${folder}/Dockerfile`]: `FROM node:${node}@${digestOf('node', node)}\n` });
  }
  const page = await browser.newPage({ viewport: { width: 1100, height: 500 } });
  await page.setContent((await repo.pinner('audit', '--format', 'html')).stdout);
  await page.screenshot({ path: join(CHECKOUT, 'docs/images/audit.png') });
} finally {
  await browser.close();
  repo.remove();
}
