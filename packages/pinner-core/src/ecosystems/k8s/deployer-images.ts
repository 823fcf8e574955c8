// The `images` that Flux and Argo CD set at deploy time.
import { isFloating, type Reference, skip } from '../../model/reference';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { formatImage } from '../../targets/image-name';
import { describeImage } from '../shared/image-reference';
import { listField } from '../shared/kustomization';
import { toYamlImage } from '../shared/yaml-image';
import type { BuildInputs } from './build/inputs';
import { toStep } from './build/read-spec';
import { toStepSite } from './build/steps';
import type { Deployer } from './deployers';
import { toEntryReference } from './entry-reference';
import type { Data } from './facts';
import { type ImageEntry, splitImage } from './image-entry';
import { toUnknownImage } from './patch-images';

/** The name that the deployed kustomization's own entry gives to an image; undefined if it has no such entry. */
type FindNewName = (name: string) => string | undefined;

/** Argo CD's form: `old=new:tag@digest`, in which only `new` must be there. A `*` keeps the kustomization's value. */
function readArgument(file: SourceFile, node: YamlNode, findNewName: FindNewName): Reference<Data>[] {
  const { scalar } = node;
  if (!scalar) {
    const site = toStepSite(file, toStep('images', file, node));
    return [toUnknownImage(site, 'it is in a template; pin it where the template gets its values')];
  }
  const [, prefix = '', text = ''] = /^([^=]*=)?(.*)$/s.exec(scalar.value.trim()) ?? [];
  const { name, tag, digest } = splitImage(text);
  if (text === '') return [];
  if (text.includes('*')) {
    const old = prefix === '' ? name : prefix.slice(0, -1);
    const image = formatImage({ name: name === '*' ? (findNewName(old) ?? old) : name, tag, digest });
    const reason = 'a `*` takes a part of the image from the kustomization; write that part out';
    return [skip(describeImage(image, { path: file.path, span: scalar }), 'unpinnable', reason)];
  }
  const reference = toYamlImage(file, scalar, { prefix });
  if (!isFloating(reference) || tag !== undefined) return [reference];
  return [skip(reference, 'unpinnable', 'it keeps the tag of what it renames; add a tag')];
}

function readEntry(entry: ImageEntry, { path }: Deployer, findNewName: FindNewName): Reference<Data> {
  const reference = toEntryReference(entry, new Set());
  const newName = entry.newName === undefined ? findNewName(entry.name) : undefined;
  if (newName === undefined || !isFloating(reference)) return reference;
  const cause = `the kustomization in ${path} renames this image, and only some versions of Flux keep that name`;
  const renamed = describeImage(formatImage({ ...splitImage(reference.written), name: newName }), entry.site);
  return skip(renamed, 'unpinnable', `${cause}; set newName here`);
}

export function readDeployerImages(inputs: BuildInputs, deployer: Deployer): Reference<Data>[] {
  const { file, root, images } = deployer.steps;
  const findNewName: FindNewName = (name) =>
    inputs
      .listFolders(deployer)
      .map((folder) => inputs.open(folder))
      .flatMap((input) => (input && 'root' in input ? input.images : []))
      .find((entry) => entry.name === name && entry.newName !== undefined && entry.newName !== name)?.newName;
  const references =
    deployer.tool === 'flux'
      ? images.map((entry) => readEntry(entry, deployer, findNewName))
      : listField(root, 'images').flatMap((node) => readArgument(file, node, findNewName));
  const reason = 'Argo CD Image Updater usually writes this file; let it write digests, or exempt the image';
  if (deployer.object) return references;
  return references.map((each) => {
    if (each.state !== 'pinnable') return each;
    return each.pin ? skip(each, 'allowed', 'it has a digest') : skip(each, 'unpinnable', reason);
  });
}
