import { nameOf } from '../../util/paths';
import { Kinds } from '../shared/manifest-filter';

export const WORKLOADS = new Kinds({
  apps: ['Deployment', 'StatefulSet', 'DaemonSet'],
  batch: ['Job', 'CronJob'],
  extensions: ['Deployment', 'DaemonSet'],
});

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export const isKustomization = (path: string): boolean => KUSTOMIZATIONS.includes(nameOf(path));
