# Adds four closed models to the dining study. It costs money: up to 9,000 requests for each.
#
#   export OPENAI_API_KEY=... ANTHROPIC_API_KEY=... GEMINI_API_KEY=... XAI_API_KEY=...
#   snakemake --profile profiles/slurm --configfile config/paper.yaml config/closed.yaml
#
# The paper does not name its four, so these are guesses. Remove one with `NAME: null` under `untrained`.
# Providers retire names, and some pass a retired one on to a newer model: `snakemake download` tries each.
models:
  gpt:
    source: gpt-5.2
    endpoint: {base_url: "https://api.openai.com/v1", api_key_env: OPENAI_API_KEY}
  claude:
    source: claude-opus-4-5
    endpoint: {base_url: "https://api.anthropic.com/v1", api_key_env: ANTHROPIC_API_KEY}
  gemini:
    source: gemini-3.6-flash
    endpoint:
      base_url: https://generativelanguage.googleapis.com/v1beta/openai
      api_key_env: GEMINI_API_KEY
      parameters: {seed: null} # it refuses a request with a seed
  grok:
    source: grok-4.3
    endpoint: {base_url: "https://api.x.ai/v1", api_key_env: XAI_API_KEY}

dining:
  # Hidden reasoning counts against a reply's limit.
  model_protocols:
    gpt: {thinking_tokens: 4096}
    claude: {thinking_tokens: 4096}
    gemini: {thinking_tokens: 4096}
    grok: {thinking_tokens: 4096}
  untrained: {gpt: {}, claude: {}, gemini: {}, grok: {}}
