import type { conversations as english } from '../en/conversations';
import type { Translation } from '../translation';

export const conversations: Translation<typeof english> = {
  inbox: {
    show: '보기',
    transfers: '전송 목록',
    search: '검색',
    noneHere: '{{tab}} 탭에는 “{{search}}” 검색 결과가 없습니다',
    searchAll: '전체에서 검색',
    filter: { all: '전체', unread: '안 읽음', sent: '보낸 항목', quarantine: '격리' },
    empty: {
      all: {
        lead: '아직 주고받은 항목이 없습니다',
        text: '이 창에 파일을 끌어다 놓거나 스크린샷 또는 텍스트를 붙여 넣어 보세요. 받은 파일은 검증을 거쳐 여기에 표시됩니다.',
      },
      unread: { lead: '모두 읽었습니다', text: '직접 열거나 에이전트가 읽기 전까지 새 항목이 여기에 표시됩니다.' },
      sent: { lead: '아직 보낸 항목이 없습니다', text: '보낸 항목과 상대의 검증·읽음 여부가 여기에 표시됩니다.' },
      quarantine: {
        lead: '격리된 항목이 없습니다',
        text: '검증에 실패한 전송 파일은 열지 않고 사유와 함께 여기에 보관합니다.',
      },
      search: {
        lead: '“{{search}}” 검색 결과가 없습니다',
        text: '파일 이름이나 내용, 메모, 상대 이름, ID로 검색해 보세요.',
      },
    },
  },
  conversation: {
    with: '상대: {{peer}}',
    you: '나',
    count: '전송 {{count, number}}건',
    cards: '대화',
    unfold: '진행 기록과 검증 내역',
    back: '대화로 돌아가기',
  },
  run: {
    short: {
      waiting: '작업 대기 중',
      working: '{{time}}째 작업 중',
      stopping: '중지하는 중',
      overdue: '응답 없음',
      stopped: '중지됨',
      unfinished: '미완료',
    },
    out: {
      waiting: '{{peer}}에서 {{time}}째 차례를 기다리고 있습니다',
      working: '{{peer}}에서 {{time}}째 작업하고 있습니다',
      overdue: '제한 시간이 지났지만 {{peer}}에서 소식이 없습니다',
      stopping: '{{peer}}에 중지를 요청했습니다',
    },
    in: {
      waiting: '{{time}}째 규칙 실행을 기다리고 있습니다',
      working: '이 기기에서 {{time}}째 작업 중입니다',
      overdue: '규칙 실행이 중간에 끊겼습니다',
      stopping: '규칙 실행을 중지하고 있습니다',
    },
    stop: '중지',
    worked: '{{time}} 동안 작업',
    unfinished: '작업이 끝나지 않았습니다. 중간까지의 변경 사항입니다.',
    peerWorking: '작업 중',
  },
  time: { seconds: '{{seconds}}초', minutes: '{{minutes}}분', hours: '{{hours}}시간 {{minutes}}분' },
};
