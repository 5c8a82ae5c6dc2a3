import type { agentWork as english } from '../en/agents';
import { type Translation, words } from '../translation';

export const agentWork: Translation<typeof english> = {
  review: {
    title: '리뷰: {{title}}',
    with: '상대 {{peer}}',
    round: '{{round}}회차',
    roundNow: '{{round}}회차',
    roundOf: '{{max}}회 중 {{round}}회차',
    turn: { ours: '내 차례', theirs: '{{peer}} 차례', done: '완료' },
    status: { clean: '통과', changes: '수정 요청', failed: '리뷰 실패' },
    severity: { blocker: '치명적', major: '중요', minor: '경미' },
    count: { blocker_other: '치명적 {{count}}건', major: '중요 {{count}}건', minor: '경미 {{count}}건' },
    answer: '판정하기…',
    giveUp: '대기 중단',
    answerTitle: '{{peer}}에 보낼 판정: {{title}}',
    verdict: '판정',
    summary: '요약',
    severityLabel: '심각도',
    finding: '문제 내용',
    path: '파일 (선택)',
    addFinding: '지적 사항 추가',
    send: '판정 보내기',
  },
  codex: {
    log: 'Codex와 나눈 대화',
    state: {
      idle: '승인 없이는 읽기만 합니다',
      running: '작업 중…',
      asking: '승인을 기다리는 중',
      elsewhere: '다른 곳에서 시작한 작업 진행 중',
    },
    kind: { command: '명령', fileChange: '파일 변경', tool: '도구' },
    status: {
      running: '실행 중',
      asking: '승인 필요',
      done: '완료',
      failed: '실패',
      declined: '거절함',
      stopped: '중지됨',
    },
    reason: 'Codex가 밝힌 이유: “{{reason}}”',
    firstPrompt: 'Codex에 무엇을 시킬까요? (선택)',
    defaultPrompt: '이 전송을 살펴봐 주세요. 무엇이 들어 있는지 알려 주고, 읽어서 알 수 있는 만큼 메모에 답해 주세요.',
    followUp: '이어서 물어보기',
    start: '시작',
    ask: '질문',
    show: '보기',
    stop: '중지',
    approve: '승인',
    decline: '거절',
    sendAnswer: '{{peer}}에 답변 보내기',
  },
};

export const agentProblems = {
  'codex-missing': words(
    'Codex(`{{command}}`)를 찾을 수 없습니다.',
    '`npm install -g @openai/codex`로 설치하거나 `waybill config codexCommand PATH`로 경로를 알려 주세요.',
  ),
  'agent-missing': words(
    '{{title}} 명령(`{{command}}`)을 찾을 수 없습니다.',
    '`{{install}}`로 설치하거나 `waybill config {{setting}} PATH`로 경로를 알려 주세요.',
  ),
  'agent-failed': words('{{title}} 실행이 실패했습니다: {{detail}}', '터미널에서 `{{agent}}`가 동작하는지 확인하세요.'),
  'hermes-no-mcp': words(
    'Hermes Agent가 MCP 기능 없이 설치되어 Waybill 도구를 쓸 수 없습니다.',
    'Hermes가 쓰는 Python에서 `pip install "hermes-agent[mcp]"`를 실행하세요.',
  ),
  'codex-wsl-mode': words(
    'Codex가 WSL에서 실행되도록 설정되어 있어 Windows의 Waybill을 시작할 수 없습니다.',
    'Codex의 에이전트 환경을 Windows로 바꾸세요. 또는 WSL에 Waybill을 설치하고 거기서 `CODEX_HOME=/mnt/c/Users/YOU/.codex waybill agent install codex`를 실행하세요.',
  ),
  'codex-sandbox': words(
    'Windows 샌드박스가 설정되지 않았거나 업데이트가 필요해 Codex가 파일을 읽을 수 없습니다.',
    'Codex를 열어 샌드박스를 설정한 뒤 다시 시도하세요.',
  ),
  'codex-signed-out': words('Codex에 로그인되어 있지 않습니다.', '`codex login`을 실행한 뒤 다시 시도하세요.'),
  'codex-failed': words(
    'Codex가 실패했습니다: {{detail}}',
    '터미널에서 `codex`가 동작하는지 확인한 뒤 다시 시도하세요.',
  ),
  'codex-timeout': words(
    '{{seconds}}초가 지나 Codex를 중지했습니다.',
    '연결을 확인하거나 `waybill config codexTimeoutSeconds SECONDS`로 시간을 늘리세요.',
  ),
  'codex-busy': words('Codex가 아직 이 전송을 처리하고 있습니다.', '끝날 때까지 기다리거나 시작한 곳에서 중지하세요.'),
  'codex-no-answer': words('보낼 Codex의 답이 없습니다.', '전송을 맡기고 끝날 때까지 기다리세요.'),
  'answer-sent': words('이미 보낸 답입니다.'),
  'not-asked': words('Codex가 더는 그 승인을 기다리지 않습니다.'),
  'rule-missing': words(
    '규칙의 명령({{command}})을 찾을 수 없거나 실행할 권한이 없습니다.',
    '프로그램의 전체 경로로 규칙을 다시 설정하세요.',
  ),
  'rule-failed': words('규칙의 명령이 실패했습니다: {{detail}}', '터미널에서 직접 실행해 보세요.'),
  'rule-interrupted': words(
    '도착 규칙이 도중에 끊겼습니다. 이미 동작했을 수 있어 자동으로 다시 실행하지 않습니다.',
    '어디까지 진행되었는지 확인하세요.',
  ),
  'rule-loop': words(
    '이 상대와 자동 응답이 끝없이 오가는 것으로 보여 규칙을 실행하지 않았습니다.',
    '규칙으로 답할 때는 `WAYBILL_AUTOMATIC=1`을 설정해 보내세요.',
  ),
  'rule-no-answer': words('도착 규칙이 답 없이 끝났습니다.', '프롬프트가 맞는지, 명령이 답을 출력하는지 확인하세요.'),
  'last-rule-failed': words(
    '{{peer}}의 전송 {{id}}에서 도착 규칙이 실패했습니다: {{detail}}',
    '원인을 고친 뒤 그 전송에서 규칙을 다시 실행하세요.',
  ),
  'no-reply': words(
    '{{peer}}에서 {{id}}에 대한 답이 오지 않습니다: {{detail}}',
    '{{peer}}에서 `waybill rerun {{id}}`로 규칙을 다시 실행할 수 있습니다.',
  ),
  deleted: words('답장하기 전에 상대가 삭제했습니다.'),
  automatic: words('규칙이 보낸 전송에는 규칙을 실행하지 않습니다.'),
  'no-rule': words(
    '이 전송에 실행할 규칙이 없습니다.',
    '발신자의 신원이 확인되어 있고 도착 규칙이 설정되어 있어야 합니다.',
  ),
  'run-stopped': words('작업이 끝나기 전에 중지되었습니다.'),
  'run-timed-out': words(
    '제한 시간({{seconds}}초)이 지나 작업을 중지했습니다.',
    '작업을 실행하는 기기의 설정 › 상대에서 실행 제한 시간을 늘리세요.',
  ),
  'run-ended': words('이미 끝난 작업입니다.'),
  'sandbox-missing': words(
    '{{title}}의 샌드박스를 시작할 수 없습니다: {{detail}}',
    '샌드박스 없이는 작업을 실행하지 않습니다. 문제를 해결한 뒤 다시 시도하세요.',
  ),
  'work-folder-unsafe': words(
    'Waybill이 사용하는 폴더 안({{folder}})에서는 작업을 실행할 수 없습니다.',
    '다른 폴더를 선택하세요.',
  ),
  'task-folder-blocked': words(
    '작업 폴더({{folder}})에 파일을 준비하지 못했습니다: {{detail}}',
    '겹치는 파일을 다른 곳으로 옮기세요.',
  ),
  'changes-not-sent': words('변경 사항을 보내지 못했습니다. 작업 결과는 {{folder}}에 남아 있습니다: {{detail}}'),
  'job-running': words('이 전송의 규칙이 지금 실행 중입니다.'),
  'already-answered': words('이 리뷰에는 이미 판정을 보냈습니다. 상대가 리뷰를 다시 요청하면 됩니다.'),
  'agent-not-connected': words(
    '도착 규칙이 {{title}}에 전송을 맡기는데, Waybill 도구가 없거나 오래되었습니다.',
    '설정 › 에이전트에서 연결하거나 `waybill agent install {{agent}}`를 실행하세요.',
  ),
  'job-withdrawn': words('규칙이 꺼졌거나 발신자의 신원이 더는 확인되지 않아 실행하지 않았습니다.'),
  'review-failed': words('자동 리뷰가 실패했습니다: {{detail}}'),
  'telegram-not-connected': words('텔레그램이 연결되어 있지 않습니다.', '설정 › 에이전트에서 연결하세요.'),
  'telegram-token': words('봇 토큰이 올바르지 않습니다.', '@BotFather에서 받은 토큰을 설정에 붙여 넣으세요.'),
  'telegram-chat-needed': words(
    '파일을 올릴 채팅 ID가 필요합니다.',
    'ID를 입력하거나, {{bot}} 봇에 말을 건 뒤 ‘내 채팅 ID 찾기’를 켜고 다시 시도하세요. {{chats}}',
  ),
  'telegram-refused': words(
    '텔레그램이 거부했습니다({{detail}}).',
    '채팅 ID가 맞는지, 봇에 말을 걸었거나 봇을 초대했는지 확인하세요.',
  ),
  'telegram-busy': words('텔레그램 요청 한도에 걸렸습니다({{seconds}}초 대기).', '잠시 뒤에 다시 시도하세요.'),
  'telegram-unreachable': words('텔레그램에 연결할 수 없습니다.', '네트워크를 확인한 뒤 다시 시도하세요.'),
  'telegram-no-answer': words('텔레그램이 응답하지 않았습니다.', '채팅방에 올라갔는지 확인하세요.'),
  'telegram-too-large': words(
    '{{path}} 파일은 {{size}}인데 봇은 {{limit}}까지만 올릴 수 있습니다.',
    '아무것도 올리지 않았습니다.',
  ),
  'telegram-file-count': words('파일은 1개부터 {{limit}}개까지만 전달할 수 있는데 {{count}}개입니다.'),
};
