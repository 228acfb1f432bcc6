"""The programs that a package brings. Most bring one of their own name, and are not listed."""

from selfevod.calls.command import names

_PROGRAMS = {
    package: names(programs)
    for packages, programs in {
        "ripgrep": "rg",
        "fd-find": "fdfind",
        "poppler poppler-utils": "pdftotext pdfinfo pdftoppm pdfimages",
        "imagemagick": "magick convert identify",
        "ffmpeg": "ffprobe",
        "tesseract-ocr": "tesseract",
        "libreoffice": "soffice",
        "fontconfig": "fc-list",
        "graphviz": "dot",
        "ghostscript": "gs",
        "texlive texlive-full texlive-latex-base texlive-xetex mactex basictex": "pdflatex xelatex",
        "coreutils": "gtimeout gdate",
        "gnu-sed": "gsed",
        "p7zip p7zip-full": "7z",
        "dnsutils bind-utils": "dig nslookup host",
        "net-tools": "netstat ifconfig",
        "iproute2": "ip ss",
        "iputils-ping": "ping",
        "netcat netcat-openbsd": "nc",
        "procps": "ps pgrep pkill free top",
        "build-essential": "gcc g++ make",
        "python-is-python3": "python",
        "python3-pip": "pip pip3",
        "node nodejs": "node npm npx",
        "typescript": "tsc",
        "postgresql postgresql-client libpq": "psql pg_dump",
        "redis redis-tools": "redis-cli",
        "sqlite": "sqlite3",
        "awscli": "aws",
    }.items()
    for package in packages.split()
}


def programs_in(package: str) -> list[str]:
    return sorted({package, *_PROGRAMS.get(package, ())})
