description: HTML, and what Markdown, DOCX and EPUB become
roots: [html]
text: [body]
skip: [head, script, style, noscript, template, nav, header, footer, aside, select, button, textarea, iframe,
  svg, math, object, canvas, dialog, rt, rp, del, "[hidden]", "[aria-hidden=true]", "[role=navigation]",
  "[role=banner]", "[role=contentinfo]", "[role=search]", "[role=complementary]", "[role=doc-noteref]",
  "[role=doc-backlink]", "[role=doc-pagebreak]", "[epub:type~=noteref]", "[style^=display:none]",
  .nav, .navbar, .navbox, .navigation, .menu, .sidebar, .breadcrumb, .breadcrumbs, .footer, .toc, .noprint,
  .pagenum, .sr-only, .cookie-banner, .permalink, .headerlink,
  "#nav", "#navigation", "#menu", "#sidebar", "#header", "#footer",
  "#page-header", "#path", "#toc", "#quickview", "#pg-header", "#pg-footer",
  sup.reference, .mw-editsection, .mw-cite-backlink, .mw-jump, .mw-jump-link, .printfooter, .catlinks,
  "#siteSub", "#mw-navigation", .footnote-ref, .footnote-backref, "a[id^=footnote-ref]", "a[id^=endnote-ref]",
  "a[href^=#footnote-ref]", "a[href^=#endnote-ref]"]
keep: ["article header", "main header", "section header", "blockquote footer", "aside[epub:type]",
  "aside[role=doc-footnote]"]
blocks: [body, main, article, section, div, p, li, ul, ol, dl, dt, dd, table, tr, td, th, caption,
  blockquote, pre, figure, figcaption, address, center, hr, details, summary, form, fieldset, legend,
  header, footer, hgroup]
headings: [h1, h2, h3, h4, h5, h6]
notes: [aside, .sidenote, span.footnote]
lines: [br]
verbatim: [pre]
metadata:
  title: ["head title", h1]
  author: ["meta[name=author]@content", "meta[name=Author]@content", "meta[name=DC.Creator]@content"]
  date: ["meta[property=article:published_time]@content", "meta[name=date]@content", "time@datetime"]
  language: ["html@lang", "html@xml:lang"]
