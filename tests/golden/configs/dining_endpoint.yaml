models:
  served: {source: served, endpoint: {base_url: $SERVER/v1}}
dining:
  protocol: {reply: bare, reply_tokens: 4}
  evaluation: {free: {philosophers: [3], rounds: [3], episodes: 2}}
  untrained: {served: {modes: [free]}}
