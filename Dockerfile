FROM python:3.13-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 WILLOW_DATA_DIR=/data
WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY . .
RUN pip install --no-deps . && useradd --system willow && install -d -o willow /data

USER willow
WORKDIR /data
EXPOSE 8000
CMD ["willow", "serve", "--host", "0.0.0.0"]
