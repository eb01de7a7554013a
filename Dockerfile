FROM python:3.14-slim-trixie

WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY ddhlab ddhlab
COPY frontend frontend
COPY inference inference
COPY labeling labeling
ARG PACKAGE=.
RUN pip install --no-cache-dir --constraint constraints.txt "$PACKAGE" \
    && useradd --create-home --uid 10001 ddhlab \
    && install --directory --owner ddhlab --mode 700 /data

USER 10001
WORKDIR /data
ENV DDHLAB_DATA_DIR=/data
CMD ["ddhlab", "run", "web"]
