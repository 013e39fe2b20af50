FROM python:3.14-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 WILLOW_DATA_DIR=/data
WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY . .
RUN pip install --no-deps . && useradd --system --uid 10001 willow && install -d -o willow /data

USER 10001
WORKDIR /data
EXPOSE 8000 8001
HEALTHCHECK --interval=10s --start-period=2m CMD ["willow", "health", "web"]
CMD ["willow", "serve", "--host", "0.0.0.0"]
