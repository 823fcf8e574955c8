import { nameOf } from '../../util/paths';
import { KindFilter } from '../shared/manifest-filter';

export const WORKLOADS = new KindFilter({
  apps: ['Deployment', 'StatefulSet', 'DaemonSet'],
  batch: ['Job', 'CronJob'],
  extensions: ['Deployment', 'DaemonSet'],
});

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export const isKustomization = (path: string): boolean => KUSTOMIZATIONS.includes(nameOf(path));
