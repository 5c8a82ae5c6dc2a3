import { printableLine } from '../../core/text/printable';

export const problemText = ({ message, fix }: { message: string; fix?: string }) =>
  printableLine(message) + (fix ? `\n  ${printableLine(fix)}` : '');
