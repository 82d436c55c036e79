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
        subtypes: {ADJ: POS_ADJ, ADP: POS_ADP, ADV: POS_ADV, AUX: POS_AUX, CONJ: POS_CONJ, DET: POS_DET,
          INTJ: POS_INTJ, NOUN: POS_NOUN, NUM: POS_NUM, PART: POS_PART, PRON: POS_PRON, PROPN: POS_PROPN,
          PUNCT: POS_PUNCT, SCONJ: POS_SCONJ, SYM: POS_SYM, VERB: POS_VERB, X: POS_X}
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
        # DKPro's subtypes are named after Stanford's relations. These are the ones that it gives
        # Universal Dependencies 2 and, in the last line, version 1. It has none for nmod, obl or flat.
        subtypes: {"acl:relcl": RCMOD, advcl: ADVCL, advmod: ADVMOD, amod: AMOD, appos: APPOS, aux: AUX0,
          "aux:pass": AUXPASS, case: PREP, cc: CC, "cc:preconj": PRECONJ, ccomp: CCOMP, compound: NN,
          "compound:prt": PRT, conj: CONJ, cop: COP, csubj: CSUBJ, "csubj:pass": CSUBJPASS, dep: DEP, det: DET,
          "det:predet": PREDET, expl: EXPL, fixed: MWE, iobj: IOBJ, mark: MARK, "nmod:npmod": NPADVMOD,
          "nmod:poss": POSS, "nmod:tmod": TMOD, nsubj: NSUBJ, "nsubj:pass": NSUBJPASS, obj: DOBJ,
          "obl:agent": AGENT, "obl:npmod": NPADVMOD, "obl:tmod": TMOD, parataxis: PARATAXIS, punct: PUNCT,
          root: ROOT, xcomp: XCOMP,
          auxpass: AUXPASS, csubjpass: CSUBJPASS, dobj: DOBJ, mwe: MWE, neg: NEG, nsubjpass: NSUBJPASS}
  name:
    type: de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity
    features: {value: value}
    subtype_by: value
    # The labels of CoNLL, MUC and OntoNotes.
    subtypes: {PER: Person, ORG: Organization, LOC: Location, PERSON: Person, ORGANIZATION: Organization,
      LOCATION: Location, CARDINAL: Cardinal, DATE: Date, EVENT: Event, FAC: Fac, GPE: Gpe, LANGUAGE: Language,
      LAW: Law, MONEY: Money, NORP: Norp, ORDINAL: Ordinal, PERCENT: Percent, PRODUCT: Product,
      QUANTITY: Quantity, TIME: Time, WORK_OF_ART: WorkOfArt}
  chunk:
    type: de.tudarmstadt.ukp.dkpro.core.api.syntax.type.chunk.Chunk
    features: {value: chunkValue}
    subtype_by: value
    subtypes: {NP: NC, VP: VC, PP: PC, ADJP: ADJC, ADVP: ADVC, CONJP: CONCJ, INTJ: INTJ, LST: LST, PRT: PRT}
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
