"""From models that know only FrameNet's lexicon to ones that choose among the senses of the extended one."""
