title: Sentences, categories and perplexity in one pipeline
description: >-
  Converts the data, trains a sentence splitter, a text categorizer and an n-gram language model,
  evaluates them, and packages the pipeline. `all` runs on the small, model-written sample in
  corpus/ and downloads no data. `all-public` runs on UD English EWT and Banking77.
  docs/project.md describes the variables.

vars:
  name: maxent
  version: 0.1.0
  lang: en
  trainer: lbfgs
  adapt: true  # correct the bundled sentence model; false trains one from this data alone
  order: 5
  smoothing: kneser_ney

  sentences_train: corpus/train.jsonl
  sentences_dev: corpus/dev.jsonl
  categories_train: corpus/train.jsonl
  categories_dev: corpus/dev.jsonl
  text_train: corpus/train.jsonl
  text_dev: corpus/dev.jsonl

  # What `evaluate` and `package` take, and what `train-ner` adds to.
  pipeline: training/lm

  # For the optional steps.
  tags_train: data/tags-train.spacy
  tags_dev: data/tags-dev.spacy
  entities_train: data/entities-train.spacy
  entities_dev: data/entities-dev.spacy
  public_data: assets/sentence-models

  # The assets' checksums, which the convert steps verify: `project assets` keeps a wrong file.
  ewt_train_md5: &ewt_train_md5 fa9865539033efcf99ea90f8b93d6646
  ewt_test_md5: &ewt_test_md5 01630da0129f8600ef761dbcfd18b9e2
  banking_train_md5: &banking_train_md5 cec64185f4197906aabce0781ef9a19b
  banking_test_md5: &banking_test_md5 8dcd9dc31b686c75ec1f24bf23c140cb
  uner_dev_md5: &uner_dev_md5 290a1429124a66283f436694e3aa5a3a
  uner_test_md5: &uner_test_md5 e7911e98ecfa4f9a5fc2256b11900006

directories: [assets, data, training, metrics, packages]

assets:
  - dest: assets/en_ewt-ud-train.conllu
    description: UD English EWT (Silveira and others; CC BY-SA 4.0), training part
    url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/en_ewt-ud-train.conllu
    checksum: *ewt_train_md5
    extra: true
  - dest: assets/en_ewt-ud-test.conllu
    description: UD English EWT, test part
    url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/en_ewt-ud-test.conllu
    checksum: *ewt_test_md5
    extra: true
  - dest: assets/banking77-train.csv
    description: Banking77 (PolyAI, Casanueva and others 2020; CC BY 4.0), training part
    url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/train.csv
    checksum: *banking_train_md5
    extra: true
  - dest: assets/banking77-test.csv
    description: Banking77, test part
    url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/test.csv
    checksum: *banking_test_md5
    extra: true
  - dest: assets/en_ewt-ud-dev.iob2
    description: Universal NER on EWT (Mayhew and others 2024; CC BY-SA 4.0), dev part
    url: https://raw.githubusercontent.com/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/en_ewt-ud-dev.iob2
    checksum: *uner_dev_md5
    extra: true
  - dest: assets/en_ewt-ud-test.iob2
    description: Universal NER on EWT, test part
    url: https://raw.githubusercontent.com/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/en_ewt-ud-test.iob2
    checksum: *uner_test_md5
    extra: true

workflows:
  all: [convert, train-sentencizer, train-textcat, train-lm, evaluate, package]
  all-public: [convert-public, train-sentencizer, train-textcat, train-lm, evaluate, package]

commands:
  - name: convert
    help: Convert the files that the variables name to spaCy's format
    script:
      - python -m spacy_maxent convert ${vars.sentences_train} data/sentences-train.spacy --lang ${vars.lang} --no-labels
      - python -m spacy_maxent convert ${vars.sentences_dev} data/sentences-dev.spacy --lang ${vars.lang} --no-labels
      - python -m spacy_maxent convert ${vars.categories_train} data/categories-train.spacy --lang ${vars.lang}
      - python -m spacy_maxent convert ${vars.categories_dev} data/categories-dev.spacy --lang ${vars.lang}
      - python -m spacy_maxent convert ${vars.text_train} data/text-train.spacy --lang ${vars.lang} --no-labels
      - python -m spacy_maxent convert ${vars.text_dev} data/text-dev.spacy --lang ${vars.lang} --no-labels
    # The config system joins neighbours that are bare variables. A final slash keeps them apart.
    deps:
      - ${vars.sentences_train}/
      - ${vars.sentences_dev}/
      - ${vars.categories_train}/
      - ${vars.categories_dev}/
      - ${vars.text_train}/
      - ${vars.text_dev}/
    outputs: &converted
      - data/sentences-train.spacy
      - data/sentences-dev.spacy
      - data/categories-train.spacy
      - data/categories-dev.spacy
      - data/text-train.spacy
      - data/text-dev.spacy

  - name: convert-public
    help: Verify the checksums of EWT and Banking77, and convert them in place of the sample
    script:
      - python -m spacy_maxent convert assets/en_ewt-ud-train.conllu data/sentences-train.spacy --md5 ${vars.ewt_train_md5}
      - python -m spacy_maxent convert assets/en_ewt-ud-test.conllu data/sentences-dev.spacy --md5 ${vars.ewt_test_md5}
      - python -m spacy_maxent convert assets/banking77-train.csv data/categories-train.spacy --md5 ${vars.banking_train_md5}
      - python -m spacy_maxent convert assets/banking77-test.csv data/categories-dev.spacy --md5 ${vars.banking_test_md5}
      - python -m spacy_maxent convert assets/en_ewt-ud-train.conllu data/text-train.spacy
      - python -m spacy_maxent convert assets/en_ewt-ud-test.conllu data/text-dev.spacy
    deps:
      - assets/en_ewt-ud-train.conllu
      - assets/en_ewt-ud-test.conllu
      - assets/banking77-train.csv
      - assets/banking77-test.csv
    outputs: *converted

  - name: train-sentencizer
    help: Train the sentence splitter, and keep it if it clearly beats the bundled one
    script:
      - >-
        python -m spacy_maxent train sentencizer data/sentences-train.spacy training/sentencizer
        --lang ${vars.lang}
        --dev data/sentences-dev.spacy
        --or-bundled
        --set trainer=${vars.trainer}
        --set adapt=${vars.adapt}
    deps: [data/sentences-train.spacy, data/sentences-dev.spacy]
    outputs: [training/sentencizer]

  - name: train-textcat
    help: Add the text categorizer
    script:
      - >-
        python -m spacy_maxent train textcat data/categories-train.spacy training/textcat
        --add-to training/sentencizer
        --held-out 0
        --set trainer=${vars.trainer}
    deps: [data/categories-train.spacy, training/sentencizer]
    outputs: [training/textcat]

  - name: train-lm
    help: Add the language model, with the percentiles of the dev texts' perplexities
    script:
      - >-
        python -m spacy_maxent train lm data/text-train.spacy training/lm
        --add-to training/textcat
        --dev data/text-dev.spacy
        --set order=${vars.order}
        --set smoothing=${vars.smoothing}
    deps: [data/text-train.spacy, data/text-dev.spacy, training/textcat]
    outputs: [training/lm]

  - name: evaluate
    help: Score the three components, and write their scores and reports to metrics/
    script:
      - >-
        python -m spacy_maxent evaluate ${vars.pipeline} data/sentences-dev.spacy
        --component sentencizer --metrics metrics/sentencizer.json --report metrics/sentencizer.html
      - >-
        python -m spacy_maxent evaluate ${vars.pipeline} data/categories-dev.spacy
        --component textcat --metrics metrics/textcat.json --report metrics/textcat.html
      - >-
        python -m spacy_maxent evaluate ${vars.pipeline} data/text-dev.spacy
        --component lm --metrics metrics/lm.json --report metrics/lm.html
    deps:
      - ${vars.pipeline}
      - data/sentences-dev.spacy
      - data/categories-dev.spacy
      - data/text-dev.spacy
    outputs:
      - metrics/sentencizer.json
      - metrics/sentencizer.html
      - metrics/textcat.json
      - metrics/textcat.html
      - metrics/lm.json
      - metrics/lm.html

  - name: package
    help: Build the pipeline's wheel and this plugin's in packages/
    script:
      - python -m scripts.package ${vars.pipeline} packages ${vars.name} ${vars.version}
    deps: ["${vars.pipeline}"]

  - name: convert-public-tags
    help: "Optional: verify EWT and convert it with its own tokens, for train-tagger"
    script:
      - python -m spacy_maxent convert assets/en_ewt-ud-train.conllu data/tags-train.spacy --gold-tokens --md5 ${vars.ewt_train_md5}
      - python -m spacy_maxent convert assets/en_ewt-ud-test.conllu data/tags-dev.spacy --gold-tokens --md5 ${vars.ewt_test_md5}
    deps: [assets/en_ewt-ud-train.conllu, assets/en_ewt-ud-test.conllu]
    outputs: [data/tags-train.spacy, data/tags-dev.spacy]

  - name: train-tagger
    help: "Optional: add a part-of-speech tagger, as training/tagger"
    script:
      - >-
        python -m spacy_maxent train tagger ${vars.tags_train} training/tagger
        --add-to training/lm
        --dev ${vars.tags_dev}
        --set trainer=${vars.trainer}
        --metrics metrics/tagger.json --report metrics/tagger.html
    deps: ["${vars.tags_train}/", "${vars.tags_dev}/", training/lm]
    outputs: [training/tagger, metrics/tagger.json, metrics/tagger.html]

  - name: convert-public-entities
    help: "Optional: verify Universal NER and convert it with its own tokens, for train-ner"
    script:
      - python -m spacy_maxent convert assets/en_ewt-ud-dev.iob2 data/entities-train.spacy --gold-tokens --md5 ${vars.uner_dev_md5}
      - python -m spacy_maxent convert assets/en_ewt-ud-test.iob2 data/entities-dev.spacy --gold-tokens --md5 ${vars.uner_test_md5}
    deps: [assets/en_ewt-ud-dev.iob2, assets/en_ewt-ud-test.iob2]
    outputs: [data/entities-train.spacy, data/entities-dev.spacy]

  - name: train-ner
    help: "Optional: add an entity recognizer, as training/ner"
    script:
      - >-
        python -m spacy_maxent train ner ${vars.entities_train} training/ner
        --add-to ${vars.pipeline}
        --overwrite
        --dev ${vars.entities_dev}
        --set trainer=${vars.trainer}
        --metrics metrics/ner.json --report metrics/ner.html
    deps: ["${vars.entities_train}/", "${vars.entities_dev}/", "${vars.pipeline}"]
    outputs: [training/ner, metrics/ner.json, metrics/ner.html]

  - name: sentence-models
    help: Rebuild the bundled sentence models from the public data
    script:
      - python -m scripts.sentence_models ${vars.public_data}
    deps: ["${vars.public_data}"]
