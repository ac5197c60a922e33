FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY shared shared
COPY services services
RUN python -m venv /opt/reidstream && /opt/reidstream/bin/pip install --no-cache-dir .

FROM python:3.12-slim
COPY --from=build /opt/reidstream /opt/reidstream
RUN useradd --create-home --uid 10001 reidstream
ENV PATH=/opt/reidstream/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["reidstream"]
CMD ["--help"]
