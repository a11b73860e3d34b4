package authn

const MissPause = missPause
