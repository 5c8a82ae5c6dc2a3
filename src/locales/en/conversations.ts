/** The list, conversations, and the tasks that run in them. */
export const conversations = {
  inbox: {
    show: 'Show',
    transfers: 'Transfers',
    search: 'Search',
    noneHere: 'Nothing in {{tab}} matches “{{search}}”',
    searchAll: 'Search everything',
    filter: { all: 'All', unread: 'Unread', sent: 'Sent', quarantine: 'Quarantine' },
    empty: {
      all: {
        lead: 'No transfers yet',
        text: 'Drop a file on this window, or paste a screenshot or some text. Whatever arrives is verified and shown here.',
      },
      unread: { lead: 'Nothing unread', text: 'A transfer stays here until you or an agent opens it.' },
      sent: {
        lead: 'Nothing sent yet',
        text: 'Each send shows here, with word from the other side once it is verified and read.',
      },
      quarantine: {
        lead: 'Quarantine is empty',
        text: 'An envelope that fails a check is kept here, unopened, with the reason.',
      },
      search: {
        lead: 'Nothing matches “{{search}}”',
        text: 'Try part of a file’s name or text, a note, a peer or an ID.',
      },
    },
  },
  conversation: {
    with: 'with {{peer}}',
    you: 'You',
    count: '{{count, number}} transfers',
    cards: 'Conversation',
    unfold: 'Timeline and receipt',
    back: 'Back to the conversation',
  },
  run: {
    short: {
      waiting: 'Waiting its turn',
      working: 'Working for {{time}}',
      stopping: 'Stopping',
      overdue: 'Overdue',
      stopped: 'Stopped',
      unfinished: 'Unfinished',
    },
    out: {
      waiting: 'This has waited its turn at {{peer}} for {{time}}',
      working: '{{peer}} has been working on this for {{time}}',
      overdue: '{{peer}} is past its time limit for this, and has said no more',
      stopping: '{{peer}} has been asked to stop',
    },
    in: {
      waiting: 'This has waited for your rule for {{time}}',
      working: 'Your rule has been working on this for {{time}}',
      overdue: 'Your rule was cut off',
      stopping: 'Your rule is being stopped',
    },
    stop: 'Stop',
    worked: 'worked for {{time}}',
    unfinished: 'The task did not finish. These are its changes so far.',
    peerWorking: 'working',
  },
  time: {
    seconds: '{{seconds}}\u00a0s',
    minutes: '{{minutes}}\u00a0min',
    hours: '{{hours}}\u00a0h {{minutes}}\u00a0min',
  },
};
