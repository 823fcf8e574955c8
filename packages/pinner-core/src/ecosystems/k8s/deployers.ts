// The objects by which Flux and Argo CD build a folder with further kustomize steps.
import { unlessBroken } from '../../model/error';
import type { SourceFile } from '../../model/text';
import type { YamlNode } from '../../syntax/yaml';
import { joinPath, leavesWorkspace } from '../../util/paths';
import { listArgoSources } from '../shared/argo-sources';
import { listField } from '../shared/kustomization';
import { readManifests } from '../shared/manifests';
import { DEPLOYER_STEPS, DEPLOYERS, mayHaveDeployers } from './files';

export interface Deployer {
  readonly tool: 'flux' | 'argo';
  readonly file: SourceFile;
  /** The folder that it builds. Which repository that is in cannot be known, so it is taken to be this one. */
  readonly path: string;
  /** The map that has its `patches`, `images` and `components`. */
  readonly options: YamlNode;
}

export function findDeployers(file: SourceFile): Deployer[] {
  const objects = mayHaveDeployers(file) ? unlessBroken(() => readManifests(file, DEPLOYERS).objects) : undefined;
  return (objects ?? []).flatMap((object) => {
    const tool = object.kind === 'Kustomization' ? 'flux' : 'argo';
    return (tool === 'flux' ? [object.node.get('spec')] : listArgoSources(object)).flatMap((source): Deployer[] => {
      const options = tool === 'flux' ? source : source?.get('kustomize');
      const path = joinPath('.', source?.text('path') ?? '.');
      const hasSteps = options !== undefined && listField(options, ...DEPLOYER_STEPS).length > 0;
      return hasSteps && !leavesWorkspace(path) ? [{ tool, file, path, options }] : [];
    });
  });
}
