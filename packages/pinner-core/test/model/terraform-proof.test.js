// The proof that HashiCorp's parser gives for each edited Terraform file, tried on edits that are wrong on purpose.
import { scratch } from '../../../../testing/jest.mjs';
import { pin } from '../../src';
import { writePin } from '../../src/ecosystems/terraform/rewrite';

jest.mock('../../src/ecosystems/terraform/rewrite', () => ({ writePin: jest.fn() }));

const actual = jest.requireActual('../../src/ecosystems/terraform/rewrite');
const COMMIT = 'c'.repeat(40);

const HCL = `terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 5.0" }
  }
}

module "net" {
  source  = "fernlab/net/aws"
  version = "~> 5.1"
  cidr    = "10.0.0.0/16"
  zones   = ["a", "b"]
}

module "dns" {
  source = "git::https://git.example.test/dns.git?ref=main"
}

module "app" {
  source  = "fernlab/app/aws"
  version = "1.0.0"
}
`;
const JSON_TEXT =
  '{ "module": { "net": { "source": "fernlab/net/aws", "version": "~> 5.1", "cidr": "10.0.0.0/16" } } }\n';

/** Pins a file, and lets `spoil` change the edits of each reference. */
function pinWith(path, text, spoil) {
  writePin.mockImplementation((...args) => spoil(actual.writePin(...args)));
  const repo = scratch({ [path]: text });
  const env = {
    ...repo.env,
    PINNER_TERRAFORM_RESOLVE_MAP: `>= 5.0=5.31.0,~> 5.1=5.2.0,dns@git::https://git.example.test/dns.git?ref=main=${COMMIT}`,
  };
  return { repo, result: pin({ path: repo.root, env, offline: true }) };
}

const alsoReplacing = (text, from, to) => (edits) => {
  const start = text.indexOf(from);
  return [...edits, { path: edits[0].path, start, end: start + from.length, text: to }];
};

const garbling = (from, to) => (edits) => edits.map((edit) => ({ ...edit, text: edit.text.replace(from, to) }));

test.each([
  ['main.tf', HCL],
  ['main.tf.json', JSON_TEXT],
])('the correct edits of %s pass', async (path, text) => {
  const { repo, result } = pinWith(path, text, (edits) => edits);
  await result;
  expect(repo.read(path)).toContain('"5.2.0"');
});

test.each([
  ['changes an argument', alsoReplacing(HCL, '10.0.0.0', '10.1.0.0'), 'would also change module.net.cidr'],
  ['removes an argument', alsoReplacing(HCL, 'cidr    = "10.0.0.0/16"', ''), 'would also change module.net.cidr'],
  ['adds an argument', alsoReplacing(HCL, '  zones', '  count = 0\n  zones'), 'would also change module.net.count'],
  ['shortens a list', alsoReplacing(HCL, ', "b"', ''), 'would also change module.net.zones'],
  ["gives another module this one's pin", alsoReplacing(HCL, '1.0.0', '5.2.0'), 'would also change module.app.version'],
  ["changes a provider's source", alsoReplacing(HCL, 'hashicorp/', 'other/'), 'required_providers.aws.source'],
  ['writes another module version', garbling('5.2.0', '5.2.1'), 'would also change module.net.version'],
  ['writes another provider version', garbling('5.31.0', '5.30.0'), 'required_providers.aws.version'],
  ['writes another commit', garbling(COMMIT, 'd'.repeat(40)), 'would also change module.dns.source'],
  ['changes the repository of a git module', garbling('dns.git', 'other.git'), `would not hold ${COMMIT}`],
  ['leaves an expression unfinished', alsoReplacing(HCL, '"a", ', '"a" + , '), 'pinning would break this file'],
])('nothing is written if an edit %s', async (_, spoil, message) => {
  const { repo, result } = pinWith('main.tf', HCL, spoil);
  await expect(result).rejects.toMatchObject({ name: 'PinnerError', message: expect.stringContaining(message) });
  expect(repo.snapshot()).toEqual({ 'main.tf': HCL });
});

test.each([
  ['changes an argument', alsoReplacing(JSON_TEXT, '10.0.0.0', '10.1.0.0'), 'would also change module.net.cidr'],
  ['breaks the syntax', alsoReplacing(JSON_TEXT, '"cidr":', '"cidr"'), 'pinning would break this file'],
])('nothing is written if an edit of JSON %s', async (_, spoil, message) => {
  const { repo, result } = pinWith('main.tf.json', JSON_TEXT, spoil);
  await expect(result).rejects.toMatchObject({ name: 'PinnerError', message: expect.stringContaining(message) });
  expect(repo.snapshot()).toEqual({ 'main.tf.json': JSON_TEXT });
});
