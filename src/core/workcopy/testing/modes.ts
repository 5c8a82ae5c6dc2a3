import { onTestFinished, vi } from 'vitest';
import { keepsModes } from '../../system/host';

/** Has every folder of this name be on a disk without modes. The test file must spy on `system/host`. */
export function withoutModesIn(name: string): void {
  vi.mocked(keepsModes).mockImplementation((file) => !file.split(/[\\/]/).includes(name));
  onTestFinished(() => vi.mocked(keepsModes).mockRestore());
}
