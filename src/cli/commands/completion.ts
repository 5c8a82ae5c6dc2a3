import { Argument, type Command } from 'commander';
import type { Session } from '../session';
import { type Shell, SHELLS } from '../shells';

const HOW = `
Add one line to your shell's start-up file:
  ~/.bashrc                     eval "$(waybill completion bash)"    (needs bash-completion)
  ~/.zshrc, after compinit      eval "$(waybill completion zsh)"
  ~/.config/fish/config.fish    waybill completion fish | source
  $PROFILE                      waybill completion powershell | Out-String | Invoke-Expression`;

export function addCompletionCommands(program: Command, session: Session): void {
  program
    .command('completion')
    .description('print the script that makes Tab complete commands, peers and IDs')
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .addHelpText('after', HOW)
    .action(async (shell: Shell) => (await import('../completion')).printScript(shell));

  // What that script runs, with the words typed so far.
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => (await import('../completion')).printCompletions(program, session, words));
}
