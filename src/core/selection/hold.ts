import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { foldName, parentOf } from '../envelope/paths';
import { AgentName, placesOf } from '../settings/agents';
import { type Call, isByPerson } from '../system/call';
import { refused } from '../system/errors';
import { isWithin, nearestExisting } from '../system/files';
import { dotfileNames, linksIn, listingOf, realPath } from '../system/links';
import { isHidden, isObeyed, placeRisk } from './destination';
import { isRepository, repositoryOf } from './git';
import { pathsInGitConfig } from './git-config';
import { secretFinder } from './secrets';
import { ignoredHere } from './stays';

/** Whether a path inside the destination must not be written. For a link, give its target too. */
export type Hold = (name: string, linkTarget?: string) => boolean;

/**
 * Says which files an agent may not write into a folder: secrets, and all that could be obeyed or run without anyone
 * opening it or seeing it in `git status`. It refuses a folder where that goes for every file. A person may write any.
 */
export async function holdFor(engine: Engine, dir: string, id: string, call: Call): Promise<Hold | undefined> {
  if (isByPerson(call)) return undefined;
  const real = realPath(dir);
  const riskAt = riskOfPlaces(engine, dir);
  const pointedAt = pointedAtByPrograms(real, engine.env);
  const risk = riskAt('file') ?? pointedAt('file');
  if (risk) {
    throw refused('unsafe-destination', `Nothing was written: ${JSON.stringify(real)} is a place that ${risk}.`, {
      fix: `Use another folder or \`read\`, or leave it to the user, who can run \`waybill save ${id} DIR\`.`,
    });
  }
  const isSecret = await secretFinder(engine, real);
  const isIgnored = await ignoredHere(engine, real, repositoryOf(real) !== undefined);
  const ignoresCase = diskIgnoresCase(real);

  const isHeld = (name: string) =>
    isHidden(name) ||
    // Some agents also read a lower-case name, at the top of a project.
    isObeyed(name, { anyCase: ignoresCase || !name.includes('/') }) ||
    !!(riskAt(name) ?? pointedAt(name)) ||
    isIgnored(name) ||
    isSecret(path.join(real, name));

  // An apply asks about each path as it merges, and again as it plans.
  const answers = new Map<string, boolean>();
  /** A path counts as itself, and as where the links that are already here lead it. */
  function isHeldByAnyName(name: string): boolean {
    let answer = answers.get(name);
    if (answer !== undefined) return answer;
    const resolved = realPath(path.join(real, name));
    const other = isWithin(real, resolved) ? path.relative(real, resolved).replaceAll(path.sep, '/') : name;
    answer = isHeld(name) || (other !== name && other !== '' && isHeld(other));
    answers.set(name, answer);
    return answer;
  }

  return (name, linkTarget) =>
    isHeldByAnyName(name) ||
    (linkTarget !== undefined &&
      isHeldByAnyName(path.posix.join(parentOf(name), linkTarget).replace(/^\.$|\/$/, '') || name));
}

/** Why a path is in a place that holds programs or their settings, if it is. */
function riskOfPlaces(engine: Engine, dir: string): (name: string) => string | undefined {
  const real = realPath(dir);
  const home = engine.env.HOME ?? homedir();
  const homes = [home, realPath(home)];
  const otherNames = dotfileNames(home, real);
  // Variables can move these anywhere, where no pattern would know them.
  const agents = AgentName.options.map((agent) => placesOf(agent, engine.env));
  const trees = [engine.configDir, engine.store().root, ...agents.map(({ skillsDir }) => skillsDir)].map((place) =>
    realPath(place),
  );
  const onPath = (engine.env.PATH ?? '').split(path.delimiter).filter((entry) => path.isAbsolute(entry));
  const exactly = [...onPath, ...agents.map((agent) => agent.home)].map((place) => realPath(place));
  const riskOf = (file: string) =>
    trees.some((tree) => isWithin(tree, file)) || exactly.includes(path.dirname(file))
      ? 'holds programs or their settings'
      : placeRisk(file, homes.find((one) => isWithin(one, file)) ?? home);

  // A folder such as `~/.ssh` is often a link, so every name that leads there is checked.
  return (name) => {
    const file = path.join(real, name);
    return [...new Set([file, realPath(file), path.join(dir, name), ...otherNames(file)])].map(riskOf).find(Boolean);
  };
}

/** A place that something leads programs to, and the words for that, to follow "a place that…". */
interface Pointer {
  /** Folded, with a closing separator. */
  target: string;
  risk: string;
}

const asPrefix = (file: string) => foldName(path.join(file, path.sep));

/** Why a program would be led to a path: by Git's settings, or by a link with a hidden or obeyed name. */
function pointedAtByPrograms(real: string, env: NodeJS.ProcessEnv): (name: string) => string | undefined {
  function byGit(folder: string, top: string | undefined): Pointer[] {
    const paths = pathsInGitConfig(folder, top, env);
    if (!paths)
      return [{ target: asPrefix(top ?? folder), risk: 'Git’s settings may run code from, and Git can’t be asked' }];
    const targets = paths.flatMap((one) => [one, realPath(one), ...linksIn(one).map(({ target }) => target)]);
    return targets.map((target) => ({ target: asPrefix(target), risk: 'Git’s settings point at' }));
  }

  function byLinks(folder: string): Pointer[] {
    const links = [
      ...linksIn(folder).filter(
        ({ link }) => isHidden(path.basename(link)) || isObeyed(path.basename(link), { anyCase: true }),
      ),
      ...subfoldersOf(folder)
        .filter((one) => isHidden(path.basename(one)))
        .flatMap((hidden) => [hidden, ...subfoldersOf(hidden)])
        .flatMap(linksIn),
    ];
    return links
      .filter(({ link, target }) => !isWithin(target, link))
      .map(({ target }) => ({ target: asPrefix(target), risk: 'programs are led to by a link' }));
  }

  const start = nearestExisting(real);
  const top = repositoryOf(start);
  const above = [...byGit(start, top), ...(top && top !== real ? byLinks(top) : [])];
  const byFolder = new Map<string, Pointer[]>();
  function pointersFrom(inside: string): Pointer[] {
    let pointers = byFolder.get(inside);
    if (pointers) return pointers;
    const folder = path.join(real, inside);
    const outer = inside ? pointersFrom(parentOf(inside)) : above;
    pointers = [...outer, ...byLinks(folder), ...(inside && isRepository(folder) ? byGit(folder, folder) : [])];
    byFolder.set(inside, pointers);
    return pointers;
  }
  return (name) => {
    const file = asPrefix(path.join(real, name));
    return pointersFrom(parentOf(name)).find(({ target }) => file.startsWith(target))?.risk;
  };
}

/** What can't be listed holds no link that a program of this user's could find. */
function subfoldersOf(folder: string): string[] {
  return (listingOf(folder) ?? []).filter((entry) => entry.isDirectory()).map(({ name }) => path.join(folder, name));
}

/** Asks for a folder on the way by another spelling. Where no name has letters, it is taken to ignore case. */
function diskIgnoresCase(dir: string): boolean {
  const name = path.basename(dir);
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  if (other !== name && existsSync(dir)) return existsSync(path.join(path.dirname(dir), other));
  return path.dirname(dir) === dir || diskIgnoresCase(path.dirname(dir));
}
