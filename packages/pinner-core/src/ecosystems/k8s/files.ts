import type { SourceFile } from '../../model/text';
import { KindFilter } from '../shared/manifest-filter';

export const WORKLOADS = new KindFilter({
  apps: ['Deployment', 'StatefulSet', 'DaemonSet'],
  batch: ['Job', 'CronJob'],
  extensions: ['Deployment', 'DaemonSet'],
});

export const DEPLOYERS = new KindFilter({
  'kustomize.toolkit.fluxcd.io': ['Kustomization'],
  'argoproj.io': ['Application', 'ApplicationSet'],
});

/** The keys under which Flux and Argo CD add steps to a kustomization. */
export const DEPLOYER_STEPS = ['images', 'patches', 'patchesStrategicMerge', 'patchesJson6902', 'components'];

export const mayHaveDeployers = ({ text }: SourceFile): boolean =>
  (text.includes('kustomize.toolkit.fluxcd.io/') || (text.includes('argoproj.io/') && text.includes('kustomize'))) &&
  DEPLOYER_STEPS.some((key) => text.includes(key));
