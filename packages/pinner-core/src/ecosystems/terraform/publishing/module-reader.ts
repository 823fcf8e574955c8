import type { ModuleReader } from '../../../model/module-format';
import { compareInterfaces } from './interface';
import { nameRelease } from './named-release';
import { listUses, moveCalls } from './uses';

export const moduleReader: ModuleReader = { listUses, moveCalls, compareInterfaces, nameRelease };
