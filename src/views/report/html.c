#include "views/report/html.h"

#include "views/svg/svg.h"

static const char style_sheet[] =
    "*{box-sizing:border-box}\n"
    "body{margin:0;background:" SVG_GROUND ";color:" SVG_INK ";"
    "font:14px/1.5 Helvetica,Arial,sans-serif}\n"
    "main{max-width:1230px;margin:0 auto;padding:22px 24px 40px}\n"
    "header{display:flex;flex-wrap:wrap;align-items:baseline;gap:4px 16px;margin-bottom:14px}\n"
    "h1{font-size:24px;margin:0}h2{font-size:16px;margin:0}h3{font-size:14px;margin:18px 0 4px}\n"
    "h1,p,li,.text{overflow-wrap:anywhere}\n"
    "nav{margin-left:auto}nav a{margin-left:14px}a{color:#2f6db5;text-decoration:none}\n"
    "a:hover{text-decoration:underline}\n"
    "section,.tile,.verdict,.alarm{background:#fff;border:1px solid " SVG_RULE ";"
    "border-radius:8px}\n"
    "section{padding:16px 20px;margin-bottom:14px;min-width:0}\n"
    ".verdict,.alarm{padding:12px 18px;margin:0 0 14px;border-left:5px solid #2f6db5}\n"
    ".verdict{font-size:16px}.alarm{border-left-color:#d9463b;background:#fdf0ee}\n"
    ".tiles{display:flex;flex-wrap:wrap;gap:10px;margin-bottom:14px}\n"
    ".tile{flex:1 1 120px;padding:8px 16px}.tile b{display:block;font-size:22px;line-height:1.3}\n"
    ".about,.tile span,th,footer,summary,header p{color:" SVG_MUTED "}\n"
    ".about,th,footer,summary,.tile span{font-size:12px}\n"
    ".about{margin:0 0 8px}header p{margin:0}summary{cursor:pointer;margin-top:8px}\n"
    ".pair{display:flex;flex-wrap:wrap;gap:0 14px}.pair>*{flex:1 1 480px;min-width:0}\n"
    ".picture{padding:4px}svg{display:block;max-width:100%;height:auto}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th{text-align:left;font-weight:normal}\n"
    "th,td{padding:4px 9px;white-space:nowrap;vertical-align:top}\n"
    "td{border-top:1px solid #edf0f3}tr:hover td{background:#f8fafb}\n"
    ".number{text-align:right}.text{white-space:normal}\n"
    ".name{width:100%;max-width:0;overflow:hidden;text-overflow:ellipsis}\n"
    ".depth0{font-weight:bold}.depth1{padding-left:25px}.depth2{padding-left:41px}\n"
    ".bar{display:inline-block;width:96px;height:9px;border-radius:3px;background:#e6eaee;"
    "overflow:hidden}\n"
    ".bar i{display:block;height:100%}.bar+span{display:inline-block;min-width:56px;"
    "padding-left:6px}\n"
    ".split .bar{width:64px}#functions .bar{width:26vw;max-width:360px}\n"
    ".good{background:#4fa868}.fair{background:#e8b339}.poor{background:#d9463b}"
    ".work{background:#f4a950}.mpi{background:#3577c2}\n"
    "@media(max-width:640px){main{padding:12px}section{overflow-x:auto}.name{min-width:140px}}\n"
    "@media print{body{background:#fff}nav{display:none}section{break-inside:avoid}"
    "*{print-color-adjust:exact}}\n";

void html_open(struct buf *out, struct str title)
{
    buf_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>");
    svg_escape(out, title);
    buf_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", style_sheet);
}

void html_close(struct buf *out)
{
    buf_text(out, "</main>\n</body>\n</html>\n");
}

void html_section(struct buf *out, const char *id, const char *heading, const char *about)
{
    buf_printf(out, "<section id=\"%s\">\n<h2>%s</h2>\n<p class=\"about\">%s</p>\n", id, heading,
               about);
}

void html_section_end(struct buf *out)
{
    buf_text(out, "</section>\n");
}

void html_tile(struct buf *out, const char *value, const char *label)
{
    buf_printf(out, "<div class=\"tile\"><b>%s</b><span>%s</span></div>\n", value, label);
}
