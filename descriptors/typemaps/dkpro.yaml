description: DKPro Core and INCEpTION
document: de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData
metadata: de.tudarmstadt.ukp.dkpro.core.api.metadata.type.MetaDataStringField
trim: true
layers:
  sentence:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence
    features: {id: id}
  token:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token
    attached:
      - link: pos
        type: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS
        features: {pos: PosValue, upos: coarseValue}
        subtype_by: upos
        # There is no POS_CCONJ. Like DKPro's own mappings, we give CCONJ the base type.
        subtypes:
          ADJ: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_ADJ
          ADP: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_ADP
          ADV: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_ADV
          AUX: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_AUX
          CONJ: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_CONJ
          DET: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_DET
          INTJ: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_INTJ
          NOUN: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_NOUN
          NUM: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_NUM
          PART: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_PART
          PRON: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_PRON
          PROPN: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_PROPN
          PUNCT: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_PUNCT
          SCONJ: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_SCONJ
          SYM: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_SYM
          VERB: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_VERB
          X: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS_X
      - link: lemma
        type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Lemma
        features: {lemma: value}
      - link: stem
        type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Stem
        features: {stem: value}
      - link: form
        type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.TokenForm
        features: {form: value}
      - link: morph
        type: de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.morph.MorphologicalFeatures
        features: {morph: value}
        itemized: morph
      - type: de.tudarmstadt.ukp.dkpro.core.api.syntax.type.dependency.Dependency
        features: {deprel: DependencyType}
        constants: {flavor: basic}
        governor: Governor
        dependent: Dependent
        subtype_by: deprel
        subtypes:
          root: de.tudarmstadt.ukp.dkpro.core.api.syntax.type.dependency.ROOT
  name:
    type: de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity
    features: {value: value}
  chunk:
    type: de.tudarmstadt.ukp.dkpro.core.api.syntax.type.chunk.Chunk
    features: {value: chunkValue}
  paragraph:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Paragraph
  heading:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Heading
  zone:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Div
  multiword:
    type: de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.SurfaceForm
    features: {value: value}
  enhanced:
    type: de.tudarmstadt.ukp.dkpro.core.api.syntax.type.dependency.Dependency
    features: {value: DependencyType, governor: Governor, dependent: Dependent}
    constants: {flavor: enhanced}
