// Reads the objects of Flux and Argo CD in one file.
import type { SkippedReference } from '../../../model/reference';
import type { SourceFile } from '../../../model/text';
import { type Manifest, readManifests } from '../../shared/manifests';
import { type Deployer, findDeployers } from '../deployers';
import { GITOPS } from '../files';
import type { NamedKinds } from '../kinds';
import { toUnknownImage } from '../patch-images';
import { readArgoSources } from './argo';
import { type Artifact, type ChartRef, readArtifacts, readChartRef } from './artifacts';
import { findEmbeddedSources } from './embedded';
import { readFluxInstance, readGitRepository } from './flux';
import type { GitOpsSource } from './source';

export interface GitOpsFacts {
  readonly objects: readonly Manifest[];
  readonly sources: readonly GitOpsSource[];
  readonly artifacts: readonly Artifact[];
  readonly chartRefs: readonly ChartRef[];
  /** The references in templates, in values and inside other objects. */
  readonly embedded: readonly SkippedReference[];
}

/** A release matters here only for the source that it claims, and for its post-renderers. */
const isNeeded = ({ text }: SourceFile): boolean =>
  /argoproj|(source|kustomize)\.toolkit|controlplane|chartRef|postRenderers|\\/.test(text);

export function readSources(file: SourceFile, object: Manifest): GitOpsSource[] {
  if (object.group === 'argoproj.io') return readArgoSources(file, object);
  if (object.kind === 'FluxInstance') return readFluxInstance(file, object);
  return object.kind === 'GitRepository' ? readGitRepository(file, object) : [];
}

export function extractGitOps(file: SourceFile, named: NamedKinds): { gitops?: GitOpsFacts; deployers?: Deployer[] } {
  const { objects = [], templates = [] } = isNeeded(file) ? readManifests(file, GITOPS) : {};
  const embedded = findEmbeddedSources(file, objects);
  if (objects.length + templates.length + embedded.length === 0) return {};
  const spans = [...templates, ...objects.flatMap(({ node }) => node.get('spec', 'templatePatch')?.scalar ?? [])];
  const reason = 'it is in a template; pin it where the template gets its values';
  const images = spans
    .filter(({ start, end }) => /kustomize(:|\.toolkit)/.test(file.text.slice(start, end)))
    .flatMap((span) => {
      const match = /\bimages:/.exec(file.text.slice(span.start, span.end));
      const start = span.start + (match?.index ?? 0);
      return match
        ? [toUnknownImage({ name: 'images', path: file.path, span: { start, end: start + 6 } }, reason)]
        : [];
    });
  return {
    deployers: findDeployers(file, objects, named),
    gitops: {
      objects,
      sources: objects.flatMap((object) => readSources(file, object)),
      artifacts: objects.flatMap((object) => readArtifacts(file, object)),
      chartRefs: objects.flatMap(readChartRef),
      embedded: [...embedded, ...images],
    },
  };
}
